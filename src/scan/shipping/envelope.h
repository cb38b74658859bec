/* Values as bytes for another machine: a signature, a version and a kind, the content in Avro's binary
 * encoding, and a CRC-32. Nothing stores them, so a change of the content only needs a new version. */
#ifndef BG_SHIPPING_ENVELOPE_H
#define BG_SHIPPING_ENVELOPE_H

#include <bergy/task.h>

#include "base/properties.h"
#include "format/avro/encoding.h"

typedef enum bg_envelope_kind {
    BG_ENVELOPE_SCAN_TASK,
    BG_ENVELOPE_WRITE_TASK,
    BG_ENVELOPE_COMPACTION_GROUP,
    BG_ENVELOPE_WRITTEN_FILES,
    BG_ENVELOPE_KIND_COUNT,
} bg_envelope_kind;

/* The buffer starts empty. */
void bg_envelope_begin(bg_buffer *out, bg_envelope_kind kind);
/* Moves the buffer into `sealed`, or releases it. */
bergy_status bg_envelope_seal(bg_buffer *out, bergy_bytes *sealed, bergy_error *error);

void bg_pack_text(bg_buffer *out, const char *text);
void bg_pack_texts(bg_buffer *out, const char *const *texts, size_t count);
/* NULL is empty. */
void bg_pack_properties(bg_buffer *out, const bergy_properties *properties);

/* It remembers bad content and a lack of memory, and then gives what is empty: unpack freely, and check
 * before use. All that it gives is in its arena. */
typedef struct bg_unpacker {
    bg_avro_cursor in;
    bg_arena *arena;
    bool lacks_memory;
} bg_unpacker;

bergy_status bg_envelope_open(bergy_bytes sealed, bg_envelope_kind kind, bg_arena *arena, bg_unpacker *from,
                              bergy_error *error);
bergy_status bg_unpacker_check(const bg_unpacker *from, bergy_error *error);
/* Also checks that nothing is left. */
bergy_status bg_unpacker_finish(bg_unpacker *from, bergy_error *error);

/* Notes a failed allocation, and returns `memory`. */
void *bg_unpacker_allocated(bg_unpacker *from, void *memory);

int64_t bg_unpack_within(bg_unpacker *from, int64_t least, int64_t most);
/* Reads a count, and gives zeroed room for that many items. */
void *bg_unpack_array(bg_unpacker *from, size_t item_size, size_t *count);
bg_bytes bg_unpack_bytes(bg_unpacker *from);
const char *bg_unpack_text(bg_unpacker *from);
const char *const *bg_unpack_texts(bg_unpacker *from, size_t *count);
bergy_properties bg_unpack_properties(bg_unpacker *from);

static inline int64_t bg_unpack_long(bg_unpacker *from) {
    return bg_avro_read_long(&from->in);
}

static inline int32_t bg_unpack_int(bg_unpacker *from) {
    return (int32_t)bg_unpack_within(from, INT32_MIN, INT32_MAX);
}

static inline bool bg_unpack_bool(bg_unpacker *from) {
    return bg_unpack_within(from, 0, 1);
}

#endif
