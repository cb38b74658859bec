#include "storage/identity.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/number.h"
#include "storage/http/complaint.h"
#include "storage/http/url.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_FILE (4 * BG_MIB)
#define LONGEST_LIFE_SECONDS (366 * BG_SECONDS_PER_DAY)

const char *bg_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *bg_setting(const bergy_properties *properties, const char *key) {
    const char *value = bergy_properties_get(properties, key);
    return value && *value ? value : NULL;
}

bool bg_variable_is_true(const char *name) {
    const char *value = bg_variable(name);
    return value && (bg_equal_ignoring_case(bg_bytes_of_text(value), "true") || strcmp(value, "1") == 0);
}

int bg_url_base_size(const char *url) {
    size_t size = strlen(url);
    while (size > 0 && url[size - 1] == '/') {
        size--;
    }
    return (int)size;
}

bergy_status bg_refuse_properties(const bergy_properties *properties, const char *const *names,
                                  bergy_error *error) {
    for (; *names; names++) {
        for (size_t i = 0; i < properties->count; i++) {
            const bg_property *property = &properties->items[i];
            const char *rest = bg_text_after(property->key, *names);
            if (rest && (!*rest || bg_text_ends_with(*names, ".")) && *property->value &&
                !bg_equal_ignoring_case(bg_bytes_of_text(property->value), "false")) {
                return BG_FAIL(error, BERGY_UNSUPPORTED, "the property %s is not supported", property->key);
            }
        }
    }
    return BERGY_OK;
}

/* Pipes and devices have no size to ask for. */
static bergy_status read_all(FILE *file, bg_buffer *content, bergy_error *error) {
    while (!feof(file)) {
        uint8_t *end = bg_buffer_reserve(content, 4 * BG_KIB);
        BG_TRY_ALLOC(end, error);
        content->size += fread(end, 1, 4 * BG_KIB, file);
        if (ferror(file) || content->size > LARGEST_FILE) {
            return BG_FAIL(error, BERGY_IO_FAILED, "it is no small file of text");
        }
    }
    return BERGY_OK;
}

static bergy_status keep_trimmed(const bg_buffer *content, bg_arena *arena, const char **text,
                                 bergy_error *error) {
    const bg_bytes trimmed = content->size ? bg_trim(bg_buffer_bytes(content)) : bg_bytes_of_text("");
    *text = bg_arena_copy(arena, trimmed.data, trimmed.size);
    BG_TRY_ALLOC(*text, error);
    return BERGY_OK;
}

bergy_status bg_identity_read_file(const char *path, bool is_optional, bg_arena *arena, const char **text,
                                   bergy_error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        const int cause = errno;
        const bool is_absent = cause == ENOENT || cause == ENOTDIR || cause == EACCES;
        return is_optional && is_absent
                   ? BERGY_NO_SUCH_FILE
                   : BG_FAIL(error, BERGY_IO_FAILED, "cannot read %s: %s", path, strerror(cause));
    }
    bg_buffer content = {0};
    bergy_status status = read_all(file, &content, error);
    (void)fclose(file);
    if (status == BERGY_OK) {
        status = keep_trimmed(&content, arena, text, error);
    } else {
        bg_error_add_context(error, "cannot read %s", path);
    }
    bg_buffer_release(&content);
    return status;
}

const bg_http_settings *bg_identity_nearby(bool may_be_absent) {
    static const bg_http_settings probing = {
        .connect_timeout_ms = 1000, .stall_timeout_ms = 2000, .attempts = 2, .proxy = ""};
    static const bg_http_settings asking = {
        .connect_timeout_ms = 2000, .stall_timeout_ms = 10000, .attempts = 5, .proxy = ""};
    return may_be_absent ? &probing : &asking;
}

bergy_status bg_identity_ask(const bg_http_request *request, const char *const *secrets, bg_arena *arena,
                             const char **body, int *http_status, bergy_error *error) {
    bg_http_response response = {0};
    bergy_status status = bg_http_send(request, &response, error);
    if (http_status) {
        *http_status = status == BERGY_OK ? response.status : 0;
    }
    if (status == BERGY_OK && !bg_http_succeeded(request, &response)) {
        bg_complaint complaint = bg_complaint_of(&response);
        for (; secrets && *secrets; secrets++) {
            bg_complaint_redact(&complaint, *secrets);
        }
        status = BG_FAIL(error, BERGY_IO_FAILED, "%s answers %.*s", bg_url_shown(request->url).text,
                         BG_COMPLAINT_SHOWN, complaint.text);
    }
    if (status == BERGY_OK) {
        status = keep_trimmed(&response.body, arena, body, error);
    }
    bg_http_response_release(&response);
    return status;
}

/* Azure writes them as strings. */
static bool read_seconds(const bg_json *reply, const char *key, int64_t *seconds) {
    const bg_json *member = bg_json_member(reply, key);
    return member && bg_parse_int64(member->text, seconds) && *seconds >= 0 &&
           *seconds < INT64_MAX / BG_MILLIS_PER_SECOND;
}

bergy_status bg_identity_ask_token(const bg_http_request *request, const char *const *secrets,
                                   const char *key, bg_arena *arena, bg_credentials *credentials,
                                   bergy_error *error) {
    const char *body;
    BG_TRY(bg_identity_ask(request, secrets, arena, &body, NULL, error));
    const bg_json *reply = NULL;
    const bergy_status parsed = bg_json_parse(bg_bytes_of_text(body), arena, &reply, NULL);
    BG_TRY_ALLOC(parsed != BERGY_NO_MEMORY, error);
    const char *token = parsed == BERGY_OK ? bg_json_string(bg_json_member(reply, "access_token")) : NULL;
    if (!token || !*token) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the reply of %s has no access_token",
                       bg_url_shown(request->url).text);
    }
    int64_t seconds;
    if (read_seconds(reply, "expires_in", &seconds)) {
        credentials->expires_ms =
            bg_clock_now_ms() + BG_MIN(seconds, LONGEST_LIFE_SECONDS) * BG_MILLIS_PER_SECOND;
    } else if (read_seconds(reply, "expires_on", &seconds)) {
        credentials->expires_ms = seconds * BG_MILLIS_PER_SECOND;
    }
    BG_TRY_ALLOC(bg_properties_set(&credentials->values, arena, key, token), error);
    return BERGY_OK;
}

bergy_status bg_identity_post_form(const bg_http_settings *settings, const char *url, bg_buffer *form,
                                   const char *const *secrets, const char *key, bg_arena *arena,
                                   bg_credentials *credentials, bergy_error *error) {
    const char *body = bg_buffer_move_to_arena(form, arena);
    BG_TRY_ALLOC(body && url, error);
    const bergy_properties headers = {&(bg_property){"content-type", "application/x-www-form-urlencoded"}, 1};
    const bg_http_request request = {settings, "POST", url, &headers, bg_bytes_of_text(body)};
    return bg_identity_ask_token(&request, secrets, key, arena, credentials, error);
}

bool bg_parse_instant_ms(const char *text, int64_t *milliseconds) {
    bg_instant instant;
    return text && bg_parse_instant(bg_bytes_of_text(text), &instant) &&
           BG_MULTIPLY_FITS(instant.seconds, BG_MILLIS_PER_SECOND, milliseconds) &&
           BG_ADD_FITS(*milliseconds, instant.nanos / (BG_NANOS_PER_MICRO * BG_MICROS_PER_MILLI),
                       milliseconds);
}
