/* The part of libcurl that we look up on first use. Nothing links to these names.
 * Compiled after the real <curl/curl.h>, any mismatch is an error. */
#ifndef BG_STORAGE_HTTP_CURL_API_H
#define BG_STORAGE_HTTP_CURL_API_H

#include <stdint.h>

/* clang-format off */
#define BG_CURL_CODES(X)                                                                                     \
    X(CURLE_OK, 0) X(CURLE_UNSUPPORTED_PROTOCOL, 1) X(CURLE_URL_MALFORMAT, 3)                                \
    X(CURLE_COULDNT_RESOLVE_PROXY, 5) X(CURLE_COULDNT_RESOLVE_HOST, 6) X(CURLE_COULDNT_CONNECT, 7)           \
    X(CURLE_WRITE_ERROR, 23) X(CURLE_OUT_OF_MEMORY, 27) X(CURLE_OPERATION_TIMEDOUT, 28)                      \
    X(CURLE_ABORTED_BY_CALLBACK, 42) X(CURLE_SSL_CERTPROBLEM, 58) X(CURLE_PEER_FAILED_VERIFICATION, 60)      \
    X(CURLE_SSL_CACERT_BADFILE, 77)

#define BG_CURL_OPTIONS(X)                                                                                   \
    X(CURLOPT_WRITEDATA, 10001) X(CURLOPT_URL, 10002) X(CURLOPT_PROXY, 10004) X(CURLOPT_ERRORBUFFER, 10010)  \
    X(CURLOPT_WRITEFUNCTION, 20011) X(CURLOPT_POSTFIELDS, 10015) X(CURLOPT_USERAGENT, 10018)                 \
    X(CURLOPT_HTTPHEADER, 10023) X(CURLOPT_SSLCERT, 10025) X(CURLOPT_HEADERDATA, 10029)                      \
    X(CURLOPT_CUSTOMREQUEST, 10036) X(CURLOPT_NOPROGRESS, 43) X(CURLOPT_NOBODY, 44)                          \
    X(CURLOPT_XFERINFODATA, 10057) X(CURLOPT_SSL_VERIFYPEER, 64) X(CURLOPT_CAINFO, 10065)                    \
    X(CURLOPT_FRESH_CONNECT, 74) X(CURLOPT_HEADERFUNCTION, 20079) X(CURLOPT_SSL_VERIFYHOST, 81)              \
    X(CURLOPT_HTTP_VERSION, 84) X(CURLOPT_SSLKEY, 10087) X(CURLOPT_CAPATH, 10097) X(CURLOPT_BUFFERSIZE, 98)  \
    X(CURLOPT_NOSIGNAL, 99) X(CURLOPT_POSTFIELDSIZE_LARGE, 30120) X(CURLOPT_CONNECTTIMEOUT_MS, 156)          \
    X(CURLOPT_TCP_KEEPALIVE, 213) X(CURLOPT_XFERINFOFUNCTION, 20219) X(CURLOPT_PATH_AS_IS, 234)              \
    X(CURLOPT_SUPPRESS_CONNECT_HEADERS, 265) X(CURLOPT_UPLOAD_BUFFERSIZE, 280)

#define BG_CURL_INFOS(X) X(CURLINFO_REQUEST_SIZE, 0x20000C)
#define BG_CURL_OTHERS(X) X(CURL_HTTP_VERSION_1_1, 2) X(CURL_GLOBAL_ALL, 3)
/* clang-format on */

#ifdef LIBCURL_VERSION
#define BG_CURL_CHECK(name, value) _Static_assert((name) == (value), #name);
BG_CURL_CODES(BG_CURL_CHECK)
BG_CURL_OPTIONS(BG_CURL_CHECK)
BG_CURL_INFOS(BG_CURL_CHECK)
BG_CURL_OTHERS(BG_CURL_CHECK)
#undef curl_easy_setopt
#undef curl_easy_getinfo
#else
/* NOLINTNEXTLINE(bugprone-macro-parentheses): an enumerator cannot have them. */
#define BG_CURL_DECLARE(name, value) name = (value),
typedef enum {
    BG_CURL_CODES(BG_CURL_DECLARE)
} CURLcode;
typedef enum {
    BG_CURL_OPTIONS(BG_CURL_DECLARE)
} CURLoption;
typedef enum {
    BG_CURL_INFOS(BG_CURL_DECLARE)
} CURLINFO;
enum {
    BG_CURL_OTHERS(BG_CURL_DECLARE)
};
typedef void CURL;
typedef int64_t curl_off_t;
struct curl_slist;
#endif

_Static_assert(sizeof(curl_off_t) == 8, "curl's sizes");

CURLcode curl_global_init(long flags);
CURL *curl_easy_init(void);
void curl_easy_reset(CURL *handle);
void curl_easy_cleanup(CURL *handle);
CURLcode curl_easy_setopt(CURL *handle, CURLoption option, ...);
CURLcode curl_easy_getinfo(CURL *handle, CURLINFO info, ...);
CURLcode curl_easy_perform(CURL *handle);
const char *curl_easy_strerror(CURLcode code);
struct curl_slist *curl_slist_append(struct curl_slist *list, const char *text);
void curl_slist_free_all(struct curl_slist *list);

#endif
