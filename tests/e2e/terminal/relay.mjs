// Relays to a port on loopback, and cuts each connection in the middle of some later packet.
// Prints its own port, and then a line for each cut.
import net from 'node:net';

let connections = 0;
const relay = net.createServer((client) => {
  const server = net.connect(Number(process.argv[2]), '127.0.0.1');
  let bytesLeft = 1200 + ((connections++ * 397) % 900);
  for (const [from, to] of [[client, server], [server, client]]) {
    from.setNoDelay();
    from.on('error', () => {});
    from.on('close', () => to.end());
    from.on('data', (data) => {
      if (bytesLeft <= 0) return;
      to.write(data.subarray(0, bytesLeft));
      bytesLeft -= data.length;
      if (bytesLeft > 0) return;
      console.log('cut');
      from.destroy();
    });
  }
});
relay.listen(0, '127.0.0.1', () => console.log(String(relay.address().port)));
