#include "storage/object/batch.h"

#include "base/number.h"
#include "base/text.h"

/* Then the rest of a batch would fail too. */
#define MOST_FAILURES_IN_A_ROW 3

bergy_status bg_call_remove(bg_store *store, const bg_object *objects, size_t count, bool *is_removed,
                            bg_batch_remover *send_batch, bg_single_remover *remove_one, bergy_error *error) {
    if (count > 1) {
        bg_store_call call = {(bg_http_store *)store, objects, {.method = "POST"}};
        const bergy_status status = send_batch(&call, objects, count, is_removed, error);
        /* Some stores and some credentials allow no batches. */
        const int answer = call.response.status;
        const bool may_go_singly = status == BERGY_IO_FAILED && call.is_answered &&
                                   (answer < BG_HTTP_SERVER_ERROR || answer == BG_HTTP_NOT_IMPLEMENTED);
        BG_TRY(bg_call_end(&call, may_go_singly ? BERGY_OK : status));
    }
    bergy_status first = BERGY_OK;
    for (size_t i = 0, failures = 0; i < count && failures < MOST_FAILURES_IN_A_ROW; i++) {
        if (!is_removed[i]) {
            const bergy_status status = remove_one(store, &objects[i], first == BERGY_OK ? error : NULL);
            is_removed[i] = status == BERGY_OK;
            failures = is_removed[i] ? 0 : failures + 1;
            if (first == BERGY_OK && status != BERGY_OK && i > 0) {
                bg_error_add_context(error, "%s", objects[i].key);
            }
            first = first == BERGY_OK ? status : first;
        }
    }
    return first;
}

/* The first number after the label, on its line, or -1. */
static int64_t number_after(const char *part, const char *label, const char *passed) {
    const char *start = strcasestr(part, label);
    if (!start) {
        return -1;
    }
    start += strlen(label);
    start += strspn(start, passed);
    int64_t number;
    return bg_parse_int64(bg_bytes_of(start, strspn(start, "0123456789")), &number) ? number : -1;
}

bergy_status bg_call_send_batch(bg_store_call *call, const char *no_object, size_t count, bool *is_removed,
                                bergy_error *error) {
    bg_call_set_header(call, "content-type", BG_BATCH_TYPE);
    BG_TRY(bg_call_send(call, error));
    char *part = bg_buffer_move_to_arena(&call->response.body, &call->arena);
    BG_TRY_ALLOC(part, error);
    while (part) {
        char *end = strstr(part, "\n--");
        if (end) {
            *end++ = '\0';
        }
        /* GCS answers the id 7 with response-7. */
        const int64_t id = number_after(part, "\ncontent-id:", " <response-");
        const int64_t status = number_after(part, "\nHTTP/1.1 ", "");
        if (id >= 0 && (size_t)id < count) {
            is_removed[id] = status / 100 == 2 || (status == BG_HTTP_NOT_FOUND && strstr(part, no_object));
        }
        part = end;
    }
    return BERGY_OK;
}
