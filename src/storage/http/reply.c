#include "storage/http/reply.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

#define STATUS_DIGITS 3

/* A later status line replaces an interim reply. */
static void take_status(bg_http_response *response, bg_bytes line) {
    const uint8_t *space = memchr(line.data, ' ', line.size);
    int64_t status = 0;
    if (!space || line.data + line.size - space <= STATUS_DIGITS ||
        !bg_parse_int64(bg_bytes_of(space + 1, STATUS_DIGITS), &status)) {
        status = 0;
    }
    response->status = (int)status;
    response->headers = (bergy_properties){0};
}

bergy_status bg_http_reply_add_header(bg_http_reply *reply, bg_bytes line, bergy_error *error) {
    bg_http_response *response = reply->response;
    const uint8_t *colon = memchr(line.data, ':', line.size);
    if (bg_bytes_starts_with(line, bg_bytes_of_text("HTTP/"))) {
        take_status(response, line);
    } else if (colon) {
        const size_t name_size = (size_t)(colon - line.data);
        const bg_bytes text = bg_trim(bg_bytes_of(colon + 1, line.size - name_size - 1));
        char *name = bg_arena_copy(&response->arena, line.data, name_size);
        const char *value = bg_arena_copy(&response->arena, text.data, text.size);
        BG_TRY_ALLOC(name && value, error);
        bg_make_lower(name);
        BG_TRY_ALLOC(bg_properties_set(&response->headers, &response->arena, name, value), error);
    }
    return response->arena.total_size > BG_MAX_HTTP_HEADERS_SIZE
               ? BG_FAIL(error, BERGY_UNSUPPORTED, "the reply's headers are too large")
               : BERGY_OK;
}

/* Where the body starts in the object: a server may ignore a range, and send all. */
static int64_t body_offset(const bg_http_reply *reply) {
    return reply->response->status == BG_HTTP_PARTIAL_CONTENT ? reply->range->offset : 0;
}

static bool fills_range(const bg_http_reply *reply) {
    const int status = reply->response->status;
    return reply->range && (status == BG_HTTP_OK || status == BG_HTTP_PARTIAL_CONTENT);
}

bergy_status bg_http_reply_add_body(bg_http_reply *reply, bg_bytes piece, bergy_error *error) {
    const int64_t size_before = reply->body_size;
    reply->body_size += (int64_t)piece.size;
    if (!fills_range(reply)) {
        if (reply->body_size > (int64_t)BG_MAX_HTTP_BODY_SIZE) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "the reply has more than %zu bytes",
                           BG_MAX_HTTP_BODY_SIZE);
        }
        bg_buffer_append(&reply->response->body, piece.data, piece.size);
        return bg_buffer_check(&reply->response->body, error);
    }

    bg_http_range *range = reply->range;
    const size_t passed = (size_t)BG_MAX(range->offset - body_offset(reply) - size_before, 0);
    if (passed < piece.size) {
        const size_t size = BG_MIN(piece.size - passed, range->size - range->received);
        memcpy((uint8_t *)range->to + range->received, piece.data + passed, size);
        range->received += size;
    }
    return BERGY_OK;
}

/* The number between two characters of "bytes 0-99/1234", or -1. */
static int64_t number_in(const char *text, char after, const char *before) {
    const char *start = text ? strchr(text, after) : NULL;
    int64_t number;
    return start && bg_parse_int64(bg_bytes_of(start + 1, strcspn(start + 1, before)), &number) ? number : -1;
}

bergy_status bg_http_reply_finish(const bg_http_reply *reply, bergy_error *error) {
    bg_http_range *range = reply->range;
    if (!range) {
        return BERGY_OK;
    }
    const bergy_properties *headers = &reply->response->headers;
    const char *content_range = bergy_properties_get(headers, "content-range");
    const bool is_whole = reply->response->status == BG_HTTP_OK;
    range->object_size = is_whole ? reply->body_size : number_in(content_range, '/', "");
    if (!fills_range(reply)) {
        return BERGY_OK;
    }

    const int64_t available = BG_MAX(BG_MAX(range->object_size, 0) - range->offset, 0);
    const bool is_placed =
        is_whole || (range->object_size >= 0 && number_in(content_range, ' ', "-") == range->offset);
    return is_placed && range->received == BG_MIN(range->size, (size_t)available)
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED, "the reply has another range of bytes than was asked for");
}
