#include "storage/http/crypto.h"

#include "base/dynamic.h"
#include "storage/http/crypto_api.h"

/* By a key of 16,384 bits. */
#define LARGEST_SIGNATURE 2048

/* clang-format off */
#define FUNCTIONS(X)                                                                                         \
    X(EVP_md5) X(EVP_sha256) X(EVP_Digest) X(HMAC) X(BIO_new_mem_buf) X(BIO_free) X(PEM_read_bio_PrivateKey) \
    X(EVP_PKEY_free) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_DigestSignInit) X(EVP_DigestSign)            \
    X(ERR_clear_error)
/* clang-format on */

BG_DYNAMIC_LIBRARY(crypto, FUNCTIONS, "libcrypto.so.3", "libcrypto.so.1.1")

static bergy_status require(bergy_error *error) {
    return has_crypto() ? BERGY_OK : BG_FAIL_WITHOUT_LIBRARY(error, "signing", "libcrypto.so.3", "libssl3");
}

static bergy_status check(bool has_worked, const char *name, bergy_error *error) {
    if (has_worked) {
        return BERGY_OK;
    }
    crypto.ERR_clear_error();
    return BG_FAIL(error, BERGY_UNSUPPORTED, "libcrypto does not compute %s here", name);
}

bergy_status bg_md5(bg_bytes data, uint8_t digest[BG_MD5_SIZE], bergy_error *error) {
    BG_TRY(require(error));
    return check(crypto.EVP_Digest(data.data, data.size, digest, NULL, crypto.EVP_md5(), NULL), "MD5", error);
}

bergy_status bg_sha256(bg_bytes data, uint8_t digest[BG_SHA256_SIZE], bergy_error *error) {
    BG_TRY(require(error));
    return check(crypto.EVP_Digest(data.data, data.size, digest, NULL, crypto.EVP_sha256(), NULL), "SHA-256",
                 error);
}

bergy_status bg_hmac_sha256(bg_bytes key, bg_bytes data, uint8_t digest[BG_SHA256_SIZE], bergy_error *error) {
    BG_TRY(require(error));
    return check(key.size <= INT32_MAX &&
                     crypto.HMAC(crypto.EVP_sha256(), key.size ? (const void *)key.data : "", (int)key.size,
                                 data.data, data.size, digest, NULL),
                 "HMAC", error);
}

bergy_status bg_rsa_sign(const char *key, bg_bytes data, bg_buffer *signature, bergy_error *error) {
    BG_TRY(require(error));
    size_t size = LARGEST_SIGNATURE;
    uint8_t *end = bg_buffer_reserve(signature, size);
    BG_TRY_ALLOC(end, error);

    /* With no password at all, it would ask at the terminal. */
    char no_password[] = "";
    BIO *source = crypto.BIO_new_mem_buf(key, -1);
    EVP_PKEY *parsed = source ? crypto.PEM_read_bio_PrivateKey(source, NULL, NULL, no_password) : NULL;
    EVP_MD_CTX *context = crypto.EVP_MD_CTX_new();
    const bool is_signed = parsed && context &&
                           crypto.EVP_DigestSignInit(context, NULL, crypto.EVP_sha256(), NULL, parsed) == 1 &&
                           crypto.EVP_DigestSign(context, end, &size, data.data, data.size) == 1;
    crypto.EVP_MD_CTX_free(context);
    crypto.EVP_PKEY_free(parsed);
    crypto.BIO_free(source);
    crypto.ERR_clear_error();

    signature->size += is_signed ? size : 0;
    return is_signed ? BERGY_OK
                     : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                               "the private key is not an RSA key in PEM with no password");
}
