#include "catalog/hosts.h"

#include "base/number.h"
#include "storage/http/url.h"

const char *bg_decode_uri_part(bg_bytes encoded, bg_arena *arena) {
    bg_buffer text = {0};
    bg_url_append_decoded(&text, encoded);
    return bg_buffer_move_to_arena(&text, arena);
}

static bergy_status parse_host(const char *text, bg_arena *arena, bg_host *host, bergy_error *error) {
    const bool has_brackets = *text == '[' && strchr(text, ']');
    const bg_bytes name =
        bg_bytes_of(text + has_brackets, strcspn(text + has_brackets, has_brackets ? "]" : ":"));
    const char *rest = (const char *)name.data + name.size + has_brackets;
    int64_t port = 0;
    if (*rest && (*rest != ':' || (rest[1] && !bg_parse_int64(bg_bytes_of_text(rest + 1), &port)) ||
                  port < 0 || port > UINT16_MAX)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the catalog's URI has a bad port, or a password that is not percent-encoded");
    }
    *host = (bg_host){bg_decode_uri_part(name, arena), (int)port};
    BG_TRY_ALLOC(host->name, error);
    return BERGY_OK;
}

bergy_status bg_hosts_add(bg_hosts *hosts, bg_bytes text, bg_arena *arena, bergy_error *error) {
    char *rest = bg_arena_copy(arena, text.data, text.size);
    BG_TRY_ALLOC(rest, error);
    while (rest) {
        bg_host *items = bg_arena_grow(arena, hosts->items, hosts->count, sizeof *items);
        BG_TRY_ALLOC(items, error);
        hosts->items = items;
        BG_TRY(parse_host(strsep(&rest, ","), arena, &items[hosts->count++], error));
    }
    return BERGY_OK;
}
