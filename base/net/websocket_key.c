#include "base/net/websocket_key.h"

#include "base/net/base64.h"

#include <sys/random.h>
#include <unistd.h>

#define HANDSHAKE_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define BLOCK_BYTES 64

static uint32_t rotate(uint32_t word, int bits)
{
	return word << bits | word >> (32 - bits);
}

/* FIPS 180-4, section 6.1.2, and with its names. */
static void sha1_block(uint32_t hash[5], const uint8_t *block)
{
	static const uint32_t k[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
	uint32_t w[80], a = hash[0], b = hash[1], c = hash[2], d = hash[3], e = hash[4];
	for (size_t t = 0; t < COUNT(w); t++) {
		w[t] = t < 16 ? load_u32(block + 4 * t)
			      : rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
		const uint32_t f[] = {(b & c) ^ (~b & d), b ^ c ^ d, (b & c) ^ (b & d) ^ (c & d),
				      b ^ c ^ d};
		uint32_t next = rotate(a, 5) + f[t / 20] + e + k[t / 20] + w[t];
		e = d;
		d = c;
		c = rotate(b, 30);
		b = a;
		a = next;
	}
	const uint32_t added[] = {a, b, c, d, e};
	for (size_t i = 0; i < COUNT(added); i++)
		hash[i] += added[i];
}

/* Replaces the message with its digest. */
static void sha1(struct buf *message)
{
	uint64_t bits = message->length * 8;
	buf_append_u8(message, 0x80);
	while ((message->length + sizeof bits) % BLOCK_BYTES != 0)
		buf_append_u8(message, 0);
	buf_append_u64(message, bits);
	uint32_t hash[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
	for (; message->length > 0; buf_consume(message, BLOCK_BYTES))
		sha1_block(hash, message->data);
	for (size_t i = 0; i < COUNT(hash); i++)
		buf_append_u32(message, hash[i]);
}

struct websocket_key websocket_key_new(void)
{
	struct websocket_key result = {0};
	uint8_t nonce[16];
	if (getentropy(nonce, sizeof nonce) < 0)
		abort();
	auto_buf struct buf message = {0};
	base64_append(&message, nonce, sizeof nonce);
	text_copy(result.key, sizeof result.key, buf_text(&message));
	buf_append_text(&message, HANDSHAKE_GUID);
	sha1(&message);
	auto_buf struct buf accept = {0};
	base64_append(&accept, message.data, message.length);
	text_copy(result.accept, sizeof result.accept, buf_text(&accept));
	return result;
}
