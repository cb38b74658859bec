/* Each libcurl handle keeps its own connections, so idle handles are the pool of connections. */
#include "storage/http/exchange.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/dynamic.h"
#include "base/pool.h"
#include "base/text.h"
#include "storage/http/curl_api.h"
#include "storage/http/reply.h"

#include <sys/stat.h>

#define MOST_IDLE_HANDLES 64
#define BUFFER_SIZE ((long)(256 * BG_KIB))
#define CURL_MESSAGE_SIZE 256

/* clang-format off */
#define FUNCTIONS(X)                                                                                         \
    X(curl_global_init) X(curl_easy_init) X(curl_easy_reset) X(curl_easy_cleanup) X(curl_easy_setopt)        \
    X(curl_easy_getinfo) X(curl_easy_perform) X(curl_easy_strerror) X(curl_slist_append)                     \
    X(curl_slist_free_all)
/* clang-format on */

BG_DYNAMIC_LIBRARY(curl, FUNCTIONS, "libcurl.so.4", "libcurl-gnutls.so.4")

static struct {
    pthread_mutex_t lock;
    bool is_ready;
    CURL *handles[MOST_IDLE_HANDLES];
    size_t count;
} idle = {PTHREAD_MUTEX_INITIALIZER};

static void lock_idle(void) {
    pthread_mutex_lock(&idle.lock);
}

static void unlock_idle(void) {
    pthread_mutex_unlock(&idle.lock);
}

/* Closing them would end the parent's TLS sessions. */
static void forget_in_child(void) {
    idle.count = 0;
    unlock_idle();
}

static void set_up(void) {
    idle.is_ready = has_curl() && curl.curl_global_init(CURL_GLOBAL_ALL) == CURLE_OK &&
                    pthread_atfork(lock_idle, unlock_idle, forget_in_child) == 0;
}

static bergy_status take_handle(CURL **handle, bergy_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, set_up) != 0 || !idle.is_ready) {
        return BG_FAIL_WITHOUT_LIBRARY(error, "HTTP", "libcurl.so.4", "libcurl4");
    }
    lock_idle();
    *handle = idle.count > 0 ? idle.handles[--idle.count] : NULL;
    unlock_idle();
    *handle = *handle ? *handle : curl.curl_easy_init();
    BG_TRY_ALLOC(*handle, error);
    return BERGY_OK;
}

/* After some failures, as with a malformed URL, libcurl 7 refuses a handle's buffer size for ever. */
static void return_handle(CURL *handle, bool has_failed) {
    curl.curl_easy_reset(handle);
    lock_idle();
    const bool is_kept = !has_failed && idle.count < MOST_IDLE_HANDLES;
    if (is_kept) {
        idle.handles[idle.count++] = handle;
    }
    unlock_idle();
    if (!is_kept) {
        curl.curl_easy_cleanup(handle);
    }
}

typedef struct exchange {
    CURL *handle;
    CURLcode code;
    char message[CURL_MESSAGE_SIZE];
    struct curl_slist *headers;
    bg_http_reply reply;
    bergy_status reply_status;
    bergy_error *error;

    int64_t stall_timeout_ms;
    curl_off_t bytes_moved;
    int64_t start_ms;
    int64_t last_moved_ms;
} exchange;

#define SET(state, option, value)                                                                            \
    ((state)->code = (state)->code == CURLE_OK ? curl.curl_easy_setopt((state)->handle, (option), (value))   \
                                               : (state)->code)

static size_t take_header(const char *data, size_t one, size_t size, void *context) {
    exchange *state = context;
    state->reply_status =
        bg_http_reply_add_header(&state->reply, bg_bytes_of(data, one * size), state->error);
    return state->reply_status == BERGY_OK ? one * size : 0;
}

static size_t take_body(const char *data, size_t one, size_t size, void *context) {
    exchange *state = context;
    state->reply_status = bg_http_reply_add_body(&state->reply, bg_bytes_of(data, one * size), state->error);
    return state->reply_status == BERGY_OK ? one * size : 0;
}

/* libcurl's own limit is on the average speed, in which a stall shows late. */
static int has_stalled(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_receive;
    (void)to_send;
    exchange *state = context;
    const int64_t now_ms = bg_clock_steady_ms();
    if (received + sent != state->bytes_moved) {
        state->bytes_moved = received + sent;
        state->last_moved_ms = now_ms;
    }
    return now_ms - state->last_moved_ms > state->stall_timeout_ms || bg_cancel_ends_wait(state->start_ms);
}

static bergy_status add_line(exchange *state, const char *line) {
    struct curl_slist *longer = line ? curl.curl_slist_append(state->headers, line) : NULL;
    BG_TRY_ALLOC(longer, state->error);
    state->headers = longer;
    return BERGY_OK;
}

static bergy_status list_headers(exchange *state, const bg_http_attempt *attempt) {
    const bergy_properties *headers = &attempt->headers;
    for (const bg_property *header = headers->items; header < headers->items + headers->count; header++) {
        const size_t name_size = strcspn(header->key, ":; \r\n");
        if (name_size == 0 || header->key[name_size] || strpbrk(header->value, "\r\n")) {
            return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                           "the header '%.*s' has a line break, or no valid name", (int)name_size,
                           header->key);
        }
        /* To libcurl, a semicolon makes a header empty, and a colon alone takes its own away. */
        BG_TRY(add_line(state, bg_arena_format(attempt->arena, "%s%s%s", header->key,
                                               *header->value ? ": " : ";", header->value)));
    }
    BG_TRY(add_line(state, "Expect:"));
    return bergy_properties_get(headers, "content-type") ? BERGY_OK : add_line(state, "Content-Type:");
}

static void set_connection(exchange *state, const bg_http_settings *settings) {
    struct stat about;
    if (settings->ca_file) {
        const bool is_folder = stat(settings->ca_file, &about) == 0 && S_ISDIR(about.st_mode);
        SET(state, is_folder ? CURLOPT_CAPATH : CURLOPT_CAINFO, settings->ca_file);
    }
    if (settings->skips_verification) {
        SET(state, CURLOPT_SSL_VERIFYPEER, 0L);
        SET(state, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    SET(state, CURLOPT_SSLCERT, settings->client_certificate);
    SET(state, CURLOPT_SSLKEY, settings->client_key);
    SET(state, CURLOPT_PROXY, settings->proxy);
    SET(state, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    SET(state, CURLOPT_CONNECTTIMEOUT_MS, (long)settings->connect_timeout_ms);
    SET(state, CURLOPT_NOSIGNAL, 1L);
    SET(state, CURLOPT_TCP_KEEPALIVE, 1L);
    SET(state, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(state, CURLOPT_BUFFERSIZE, BUFFER_SIZE);
    SET(state, CURLOPT_UPLOAD_BUFFERSIZE, BUFFER_SIZE);
}

static void set_message(exchange *state, const bg_http_attempt *attempt) {
    SET(state, CURLOPT_URL, attempt->url);
    SET(state, CURLOPT_PATH_AS_IS, 1L);
    SET(state, CURLOPT_USERAGENT, "Bergy/" BG_VERSION);
    SET(state, CURLOPT_HTTPHEADER, state->headers);
    SET(state, CURLOPT_NOBODY, (long)(strcmp(attempt->method, "HEAD") == 0));
    if (attempt->body.size > 0 || strcmp(attempt->method, "PUT") == 0 ||
        strcmp(attempt->method, "POST") == 0) {
        SET(state, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)attempt->body.size);
        SET(state, CURLOPT_POSTFIELDS, attempt->body.size > 0 ? (const char *)attempt->body.data : "");
    }
    SET(state, CURLOPT_CUSTOMREQUEST, attempt->method);

    SET(state, CURLOPT_ERRORBUFFER, state->message);
    SET(state, CURLOPT_HEADERFUNCTION, take_header);
    SET(state, CURLOPT_HEADERDATA, state);
    SET(state, CURLOPT_WRITEFUNCTION, take_body);
    SET(state, CURLOPT_WRITEDATA, state);
    SET(state, CURLOPT_NOPROGRESS, 0L);
    SET(state, CURLOPT_XFERINFOFUNCTION, has_stalled);
    SET(state, CURLOPT_XFERINFODATA, state);
}

static bergy_status explain(const exchange *state, bg_http_mishap *mishap) {
    const char *cause = *state->message ? state->message : curl.curl_easy_strerror(state->code);
    switch (state->code) {
    case CURLE_OUT_OF_MEMORY:
        return BG_FAIL_MEMORY(state->error);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "%s", curl.curl_easy_strerror(state->code));
    case CURLE_PEER_FAILED_VERIFICATION:
        return BG_FAIL(state->error, BERGY_IO_FAILED, "%s; name a private authority's file in ssl.cabundle",
                       cause);
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        break;
    case CURLE_COULDNT_RESOLVE_PROXY:
        /* Its message may quote the proxy's URL, password and all. */
        cause = curl.curl_easy_strerror(state->code);
        *mishap = BG_HTTP_UNREACHABLE;
        break;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        *mishap = BG_HTTP_UNREACHABLE;
        break;
    case CURLE_ABORTED_BY_CALLBACK:
        if (bg_is_cancelled()) {
            /* Not BERGY_CANCELLED, which promises that nothing was committed. */
            cause = "cancelled before the answer came";
            break;
        }
        *mishap = BG_HTTP_TIMED_OUT;
        return BG_FAIL(state->error, BERGY_IO_FAILED, "timed out: nothing came for %g s",
                       (double)state->stall_timeout_ms / 1e3);
    default:
        *mishap = state->code == CURLE_OPERATION_TIMEDOUT ? BG_HTTP_TIMED_OUT : BG_HTTP_BROKEN;
    }
    return BG_FAIL(state->error, BERGY_IO_FAILED, "%s", cause);
}

static bergy_status perform(exchange *state, bg_http_mishap *mishap) {
    if (state->code != CURLE_OK) {
        return BG_FAIL(state->error, state->code == CURLE_OUT_OF_MEMORY ? BERGY_NO_MEMORY : BERGY_UNSUPPORTED,
                       "libcurl refuses a setting: %s", curl.curl_easy_strerror(state->code));
    }
    state->start_ms = state->last_moved_ms = bg_clock_steady_ms();
    state->code = curl.curl_easy_perform(state->handle);

    long sent = 0;
    state->reply.response->may_have_arrived =
        curl.curl_easy_getinfo(state->handle, CURLINFO_REQUEST_SIZE, &sent) != CURLE_OK || sent > 0;
    BG_TRY(state->reply_status);
    if (state->code != CURLE_OK) {
        return explain(state, mishap);
    }
    *mishap = BG_HTTP_BROKEN;
    return bg_http_reply_finish(&state->reply, state->error);
}

bergy_status bg_http_exchange(const bg_http_request *request, const bg_http_settings *settings,
                              const bg_http_attempt *attempt, bg_http_response *response,
                              bg_http_mishap *mishap, bergy_error *error) {
    exchange state = {
        .reply = {response, request->range}, .error = error, .stall_timeout_ms = settings->stall_timeout_ms};
    *mishap = BG_HTTP_HOPELESS;
    BG_TRY(take_handle(&state.handle, error));
    bergy_status status = list_headers(&state, attempt);
    if (status == BERGY_OK) {
        set_connection(&state, settings);
        set_message(&state, attempt);
        /* When a reused connection dies, libcurl sends the request again unasked. */
        SET(&state, CURLOPT_FRESH_CONNECT, (long)request->is_once);
        status = perform(&state, mishap);
    }
    return_handle(state.handle, state.code != CURLE_OK && state.reply_status == BERGY_OK);
    curl.curl_slist_free_all(state.headers);
    return status;
}
