/* The part of OpenSSL's libcrypto that we look up on first use. Nothing links to these names.
 * Compiled after the real <openssl/hmac.h> and <openssl/pem.h>, any mismatch is an error. */
#ifndef BG_STORAGE_HTTP_CRYPTO_API_H
#define BG_STORAGE_HTTP_CRYPTO_API_H

#include <stddef.h>

typedef struct bio_st BIO;
typedef struct engine_st ENGINE;
typedef struct evp_md_st EVP_MD;
typedef struct evp_md_ctx_st EVP_MD_CTX;
typedef struct evp_pkey_st EVP_PKEY;
typedef struct evp_pkey_ctx_st EVP_PKEY_CTX;
typedef int pem_password_cb(char *to, int size, int is_writing, void *context);

const EVP_MD *EVP_md5(void);
const EVP_MD *EVP_sha256(void);
int EVP_Digest(const void *data, size_t size, unsigned char *to, unsigned int *written, const EVP_MD *type,
               ENGINE *engine);
unsigned char *HMAC(const EVP_MD *type, const void *key, int key_size, const unsigned char *data, size_t size,
                    unsigned char *to, unsigned int *written);

BIO *BIO_new_mem_buf(const void *data, int size);
int BIO_free(BIO *source);
EVP_PKEY *PEM_read_bio_PrivateKey(BIO *source, EVP_PKEY **key, pem_password_cb *ask, void *password);
void EVP_PKEY_free(EVP_PKEY *key);
EVP_MD_CTX *EVP_MD_CTX_new(void);
void EVP_MD_CTX_free(EVP_MD_CTX *context);
int EVP_DigestSignInit(EVP_MD_CTX *context, EVP_PKEY_CTX **key_context, const EVP_MD *type, ENGINE *engine,
                       EVP_PKEY *key);
int EVP_DigestSign(EVP_MD_CTX *context, unsigned char *to, size_t *written, const unsigned char *data,
                   size_t size);
void ERR_clear_error(void);

#endif
