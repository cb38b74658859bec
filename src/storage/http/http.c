/* Settings, and the policy of retries. */
#include "storage/http/http.h"

#include "base/calendar.h"
#include "base/cancel.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/pool.h"
#include "storage/http/complaint.h"
#include "storage/http/date.h"
#include "storage/http/exchange.h"
#include "storage/http/url.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_CONNECT_TIMEOUT_MS 10000
#define DEFAULT_STALL_TIMEOUT_MS 60000
#define LONGEST_TIMEOUT_SECONDS 86400
#define DEFAULT_ATTEMPTS 10
#define MOST_ATTEMPTS 1000
/* A wrong address should fail promptly. */
#define MOST_UNREACHABLE_ATTEMPTS 4
#define MOST_TIMEOUTS 3
#define MOST_RESENDS 3
#define FIRST_WAIT_MS 50
#define LONGEST_WAIT_MS 4000
#define LONGEST_ASKED_WAIT_SECONDS 30
/* The strictest services allow five minutes. */
#define TOLERATED_SKEW_MS (INT64_C(4) * 60 * BG_MILLIS_PER_SECOND)
#define KEY_SIZE 64

static const char *find_setting(const bergy_properties *properties, const char *prefix, const char *name,
                                char key[KEY_SIZE]) {
    (void)snprintf(key, KEY_SIZE, "%s%s", prefix, name);
    return bergy_properties_get(properties, key);
}

static bergy_status read_seconds(const bergy_properties *properties, const char *prefix, const char *name,
                                 int64_t *milliseconds, bergy_error *error) {
    char key[KEY_SIZE];
    const char *text = find_setting(properties, prefix, name, key);
    double seconds = 0;
    if (text && !(bg_parse_double(bg_bytes_of_text(text), &seconds) && seconds > 0 &&
                  seconds <= LONGEST_TIMEOUT_SECONDS)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "property %s is '%s', but must be a number of seconds",
                       key, text);
    }
    *milliseconds = text ? BG_MAX((int64_t)(seconds * (double)BG_MILLIS_PER_SECOND), 1) : 0;
    return BERGY_OK;
}

bergy_status bg_http_settings_read(const bergy_properties *properties, const char *prefix,
                                   bg_http_settings *settings, bergy_error *error) {
    char key[KEY_SIZE];
    *settings = (bg_http_settings){.proxy = find_setting(properties, prefix, "proxy-uri", key)};
    const char *own_authority = find_setting(properties, prefix, "ssl.cabundle", key);
    const char *authority = own_authority ? own_authority : bergy_properties_get(properties, "ssl.cabundle");
    /* As in PyIceberg, it may be a boolean. A catalog's "false" does not reach its stores. */
    const bool is_false = authority && bg_equal_ignoring_case(bg_bytes_of_text(authority), "false");
    const bool is_true = authority && bg_equal_ignoring_case(bg_bytes_of_text(authority), "true");
    settings->skips_verification = is_false && own_authority;
    settings->ca_file = is_false || is_true ? NULL : authority;

    (void)find_setting(properties, prefix, "max-attempts", key);
    BG_TRY(bg_properties_get_int(properties, key, 1, MOST_ATTEMPTS, &settings->attempts, error));
    BG_TRY(read_seconds(properties, prefix, "connect-timeout", &settings->connect_timeout_ms, error));
    return read_seconds(properties, prefix, "request-timeout", &settings->stall_timeout_ms, error);
}

static bg_http_settings with_defaults(const bg_http_settings *given) {
    static const char *const authorities[] = {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"};
    bg_http_settings settings = given ? *given : (bg_http_settings){0};
    settings.connect_timeout_ms =
        settings.connect_timeout_ms ? settings.connect_timeout_ms : DEFAULT_CONNECT_TIMEOUT_MS;
    settings.stall_timeout_ms =
        settings.stall_timeout_ms ? settings.stall_timeout_ms : DEFAULT_STALL_TIMEOUT_MS;
    settings.attempts = settings.attempts ? settings.attempts : DEFAULT_ATTEMPTS;
    for (size_t i = 0; !settings.ca_file && i < BG_COUNT_OF(authorities); i++) {
        const char *file = getenv(authorities[i]);
        settings.ca_file = file && *file ? file : NULL;
    }
    return settings;
}

static bergy_status prepare(const bg_http_request *request, bg_http_attempt *attempt, bergy_error *error) {
    bg_arena *arena = attempt->arena;
    for (size_t i = 0; request->headers && i < request->headers->count; i++) {
        char *name = bg_arena_text(arena, request->headers->items[i].key);
        BG_TRY_ALLOC(name, error);
        bg_make_lower(name);
        BG_TRY_ALLOC(bg_properties_set(&attempt->headers, arena, name, request->headers->items[i].value),
                     error);
    }
    bg_http_range *range = request->range;
    if (range) {
        const char *text = bg_arena_format(arena, "bytes=%" PRId64 "-%" PRId64, range->offset,
                                           range->offset + (int64_t)range->size - 1);
        BG_TRY_ALLOC(text && bg_properties_set(&attempt->headers, arena, "range", text), error);
        range->received = 0;
    }
    if (request->prepare) {
        BG_TRY(request->prepare(request->context, attempt, error));
    }

    const bg_bytes scheme = bg_url_parse(attempt->url).scheme;
    return bg_equal_ignoring_case(scheme, "https") || bg_equal_ignoring_case(scheme, "http")
               ? BERGY_OK
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%s must start with https:// or http://",
                         bg_url_shown(attempt->url).text);
}

static bergy_status try_once(const bg_http_request *request, const bg_http_settings *settings,
                             int64_t clock_lead_ms, bg_http_response *response, bg_http_mishap *mishap,
                             bergy_error *error) {
    bg_arena arena = {0};
    bg_http_attempt attempt = {request->method, request->url, .body = request->body, .arena = &arena,
                               .clock_lead_ms = clock_lead_ms};
    bg_http_response_release(response);
    *mishap = BG_HTTP_HOPELESS;
    bergy_status status = prepare(request, &attempt, error);
    if (status == BERGY_OK) {
        status = bg_http_exchange(request, settings, &attempt, response, mishap, error);
        if (status != BERGY_OK) {
            bg_error_add_context(error, "%s %s", attempt.method, bg_url_shown(attempt.url).text);
        }
    }
    bg_arena_release(&arena);
    return status;
}

/* S3 and Azure refuse a wrong time with 403. Glue does with 400, which it also gives after it has acted. */
static bool may_refuse_time(const bg_http_response *response) {
    if (response->status != BG_HTTP_BAD_REQUEST) {
        return response->status == BG_HTTP_FORBIDDEN;
    }
    const bg_complaint complaint = bg_complaint_of(response);
    return strstr(complaint.code, "InvalidSignature") || strstr(complaint.code, "RequestExpired");
}

static bool corrects_clock(const bg_http_request *request, const bg_http_response *response,
                           int64_t signed_lead_ms) {
    if (!request->clock_lead_ms || !may_refuse_time(response)) {
        return false;
    }
    const int64_t server_ms = bg_http_date_ms(bergy_properties_get(&response->headers, "date"));
    const int64_t lead_ms = server_ms - bg_clock_now_ms();
    if (server_ms < 0 || imaxabs(lead_ms - signed_lead_ms) <= TOLERATED_SKEW_MS) {
        return false;
    }
    *request->clock_lead_ms = lead_ms;
    return true;
}

static bg_http_verdict judge_reply(const bg_http_request *request, const bg_http_response *response,
                                   int64_t signed_lead_ms) {
    if (corrects_clock(request, response, signed_lead_ms)) {
        return BG_HTTP_RESEND;
    }
    const bg_http_verdict verdict =
        request->judge ? request->judge(request->context, response) : BG_HTTP_AS_USUAL;
    if (verdict != BG_HTTP_AS_USUAL) {
        return verdict;
    }
    const int status = response->status;
    const bool may_pass = status == BG_HTTP_REQUEST_TIMEOUT ||
                          (status >= BG_HTTP_SERVER_ERROR && status != BG_HTTP_NOT_IMPLEMENTED);
    return status == BG_HTTP_TOO_MANY_REQUESTS || (may_pass && !request->is_once) ? BG_HTTP_BACK_OFF
                                                                                  : BG_HTTP_ACCEPT;
}

/* Retry-After holds seconds, or a time by the server's clock. */
static int64_t asked_wait_ms(const bg_http_response *response) {
    const char *asked = bergy_properties_get(&response->headers, "retry-after");
    const int64_t until_ms = bg_http_date_ms(asked);
    int64_t seconds = 0;
    if (until_ms >= 0) {
        const int64_t sent_ms = bg_http_date_ms(bergy_properties_get(&response->headers, "date"));
        seconds = (until_ms - (sent_ms < 0 ? bg_clock_now_ms() : sent_ms)) / BG_MILLIS_PER_SECOND;
    } else if (!asked || !bg_parse_int64(bg_bytes_of_text(asked), &seconds)) {
        return 0;
    }
    return BG_MIN(BG_MAX(seconds, 0), LONGEST_ASKED_WAIT_SECONDS) * BG_MILLIS_PER_SECOND;
}

/* Half of the wait is random, so that throttled threads do not come back together. */
static void back_off(const bg_http_response *response, int64_t attempts_made) {
    const int64_t longest_ms =
        BG_MIN((int64_t)FIRST_WAIT_MS << BG_MIN(attempts_made - 1, 16), LONGEST_WAIT_MS);
    uint16_t chance = 0;
    (void)bg_random_bytes(&chance, sizeof chance, NULL);
    const int64_t wait_ms = longest_ms - chance % (longest_ms / 2);
    bg_clock_sleep_ms(BG_MAX(wait_ms, asked_wait_ms(response)));
}

static bergy_status try_until_settled(const bg_http_request *request, bg_http_response *response,
                                      bergy_error *error) {
    const bg_http_settings settings = with_defaults(request->settings);
    int mishaps_left[] = {[BG_HTTP_HOPELESS] = 1,
                          [BG_HTTP_UNREACHABLE] = MOST_UNREACHABLE_ATTEMPTS,
                          [BG_HTTP_TIMED_OUT] = MOST_TIMEOUTS,
                          [BG_HTTP_BROKEN] = MOST_ATTEMPTS};
    int resends_left = MOST_RESENDS;
    for (int64_t attempts_made = 1;;) {
        bg_http_mishap mishap;
        const int64_t lead_ms = request->clock_lead_ms ? *request->clock_lead_ms : 0;
        const bergy_status status = try_once(request, &settings, lead_ms, response, &mishap, error);
        const bg_http_verdict verdict =
            status == BERGY_OK ? judge_reply(request, response, lead_ms) : BG_HTTP_AS_USUAL;
        if (verdict == BG_HTTP_RESEND && resends_left-- > 0) {
            continue;
        }
        const bool may_retry = status == BERGY_OK ? verdict == BG_HTTP_BACK_OFF
                                                  : --mishaps_left[mishap] > 0 &&
                                                        !(request->is_once && response->may_have_arrived);
        if (!may_retry || attempts_made >= settings.attempts) {
            return status;
        }
        back_off(response, attempts_made++);
        if (bg_is_cancelled()) {
            return status;
        }
    }
}

bergy_status bg_http_send(const bg_http_request *request, bg_http_response *response, bergy_error *error) {
    /* A failure that a retry mends must leave the caller's error as it was. */
    bergy_error own;
    bg_pool_begin_waiting();
    const bergy_status status = try_until_settled(request, response, &own);
    bg_pool_end_waiting();
    return status == BERGY_OK ? BERGY_OK : bg_error_copy(error, &own);
}

void bg_http_response_release(bg_http_response *response) {
    bg_buffer_release(&response->body);
    bg_arena_release(&response->arena);
    *response = (bg_http_response){0};
}
