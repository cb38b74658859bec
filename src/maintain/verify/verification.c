#include "maintain/verify/verification.h"

#include "base/hash.h"
#include "base/resources.h"
#include "base/text.h"

#include <inttypes.h>

#define FIRST_SEEN_CAPACITY 64

bergy_status bg_causes_absorb(bg_causes *causes, const char *file, bergy_status status,
                              const bergy_error *failure, bergy_error *error) {
    if (status == BERGY_OK) {
        return status;
    }
    if (status == BERGY_NO_MEMORY || status == BERGY_CANCELLED) {
        return bg_error_copy(error, failure);
    }
    const char *named = strstr(failure->message, file);
    const char *rest = named ? bg_text_after(named + strlen(file), ": ") : NULL;
    const char *cause = rest ? rest : failure->message;
    BG_ADD_CAUSE(causes, "%s", status == BERGY_NO_SUCH_FILE && named ? "it is missing" : cause);
    return BERGY_OK;
}

bergy_status bg_verify_size(const bg_storage *storage, const char *file, int64_t size, bg_causes *causes,
                            bergy_error *error) {
    int64_t found;
    BG_TRY(bg_storage_size(storage, file, &found, error));
    if (size != BG_SIZE_UNKNOWN && found != size) {
        BG_ADD_CAUSE(causes, "it has %" PRId64 " bytes, but %" PRId64 " are recorded", found, size);
    }
    return BERGY_OK;
}

static uint64_t *find_slot(uint64_t *slots, size_t capacity, uint64_t hash) {
    size_t place = hash & (capacity - 1);
    while (slots[place] != 0 && slots[place] != hash) {
        place = (place + 1) & (capacity - 1);
    }
    return &slots[place];
}

static bool grow_seen(bg_verification *state) {
    const size_t capacity = BG_MAX(state->seen_capacity * 2, FIRST_SEEN_CAPACITY);
    uint64_t *slots = bg_calloc(capacity, sizeof *slots);
    if (!slots) {
        return false;
    }
    for (size_t i = 0; i < state->seen_capacity; i++) {
        if (state->seen[i] != 0) {
            *find_slot(slots, capacity, state->seen[i]) = state->seen[i];
        }
    }
    bg_free(state->seen);
    state->seen = slots;
    state->seen_capacity = capacity;
    return true;
}

bergy_status bg_verification_meet(bg_verification *state, bg_buffer *key, bool *is_new) {
    const bool is_whole = !key->failed;
    const uint64_t hash = is_whole ? bg_xxh64(key->data, key->size) | UINT64_C(1) << 63 : 0;
    bg_buffer_release(key);
    BG_TRY_ALLOC(is_whole && (state->seen_count * 2 < state->seen_capacity || grow_seen(state)),
                 &state->error);

    uint64_t *slot = find_slot(state->seen, state->seen_capacity, hash);
    *is_new = *slot == 0;
    *slot = hash;
    state->seen_count += *is_new;
    return BERGY_OK;
}

static bergy_status tell_cause(bg_verification *state, const char *file, const char *cause) {
    bg_buffer key = {0};
    bool is_new;
    bg_buffer_append_format(&key, "problem %s: %s", file, cause);
    BG_TRY(bg_verification_meet(state, &key, &is_new));
    state->report.problem_count += is_new;
    BG_TRY_ALLOC(!is_new || (bg_names_add(&state->problems, bg_bytes_of_text(file)) &&
                             bg_names_add(&state->problems, bg_bytes_of_text(cause))),
                 &state->error);
    return BERGY_OK;
}

bergy_status bg_verification_tell(bg_verification *state, const char *file, bg_causes *causes) {
    bergy_status status = bg_buffer_check(causes, &state->error);
    for (size_t at = 0; status == BERGY_OK && at < causes->size;) {
        const char *cause = (const char *)causes->data + at;
        status = tell_cause(state, file, cause);
        at += strlen(cause) + 1;
    }
    bg_buffer_release(causes);
    return status;
}

bergy_status bg_verification_go_on(bg_verification *state, bergy_error *error) {
    if (pthread_equal(pthread_self(), state->caller) &&
        bg_monitor_report(&state->options.monitor, state->rows_decoded, -1, NULL) != BERGY_OK) {
        state->is_cancelled = true;
    }
    return state->is_cancelled ? BG_FAIL(error, BERGY_CANCELLED, "cancelled") : BERGY_OK;
}
