/* The digests and signatures that requests need, from libcrypto. */
#ifndef BG_STORAGE_HTTP_CRYPTO_H
#define BG_STORAGE_HTTP_CRYPTO_H

#include "base/buffer.h"

#define BG_MD5_SIZE 16
#define BG_SHA256_SIZE 32

bergy_status bg_md5(bg_bytes data, uint8_t digest[BG_MD5_SIZE], bergy_error *error);
bergy_status bg_sha256(bg_bytes data, uint8_t digest[BG_SHA256_SIZE], bergy_error *error);
bergy_status bg_hmac_sha256(bg_bytes key, bg_bytes data, uint8_t digest[BG_SHA256_SIZE], bergy_error *error);

/* Appends the RS256 signature, by a private key in PEM with no password. */
bergy_status bg_rsa_sign(const char *key, bg_bytes data, bg_buffer *signature, bergy_error *error);

#endif
