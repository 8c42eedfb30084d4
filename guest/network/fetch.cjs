// Sends Node's fetch through the sandbox's proxy, in releases that have no NODE_USE_ENV_PROXY.
'use strict';

const DISPATCHER = Symbol.for('undici.globalDispatcher.1');

function connect({ protocol, hostname, port, servername }, done) {
  const secure = protocol === 'https:';
  const target = { host: hostname.replace(/^\[|\]$/g, ''), port: port || (secure ? 443 : 80) };
  const open = (socket) => {
    const stream = secure
      ? require('tls').connect({ ...target, socket, servername: servername || undefined })
      : require('net').connect(target);
    stream.once('error', done).once(secure ? 'secureConnect' : 'connect', () => {
      done(null, stream.off('error', done));
    });
  };
  if ((process.env.no_proxy || '').split(',').includes(target.host)) return open();

  const path = `${target.host.includes(':') ? `[${target.host}]` : target.host}:${target.port}`;
  require('http')
    .request(process.env.https_proxy, { method: 'CONNECT', path, agent: false })
    .on('error', done)
    .on('connect', ({ statusCode, statusMessage }, socket) => {
      if (statusCode === 200) return secure ? open(socket) : done(null, socket);
      socket.destroy();
      done(new Error(`the proxy answered ${statusCode} ${statusMessage}`));
    })
    .end();
}

const ownFetch = globalThis.fetch;
if (ownFetch && process.env.https_proxy && !process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  let prepared = false;
  // Loading the client is slow, so it waits for the first call.
  globalThis.fetch = function fetch(...args) {
    if (!prepared) {
      prepared = true;
      new Headers();
      const Agent = globalThis[DISPATCHER].constructor;
      if (Agent.name === 'Agent') globalThis[DISPATCHER] = new Agent({ connect });
    }
    return ownFetch(...args);
  };
}
