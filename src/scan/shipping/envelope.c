#include "scan/shipping/envelope.h"

#include "base/alloc.h"
#include "base/crc32.h"

#define SIGNATURE "bergy"
#define VERSION 1
#define VERSION_AT (sizeof SIGNATURE - 1)
#define KIND_AT (VERSION_AT + 1)
#define HEADER_SIZE (KIND_AT + 1)
#define CHECKSUM_SIZE sizeof(uint32_t)

static const char *const KIND_NAMES[BG_ENVELOPE_KIND_COUNT] = {"a scan task", "a write task",
                                                               "a compaction task", "the result of a task"};

void bergy_bytes_free(bergy_bytes *bytes) {
    if (bytes) {
        bg_free((void *)bytes->data);
        *bytes = (bergy_bytes){0};
    }
}

void bg_envelope_begin(bg_buffer *out, bg_envelope_kind kind) {
    bg_buffer_append_text(out, SIGNATURE);
    bg_buffer_append_byte(out, VERSION);
    bg_buffer_append_byte(out, (uint8_t)kind);
}

bergy_status bg_envelope_seal(bg_buffer *out, bergy_bytes *sealed, bergy_error *error) {
    const uint32_t checksum = out->failed ? 0 : bg_crc32(0, out->data, out->size);
    bg_buffer_append(out, &checksum, sizeof checksum);
    const size_t size = out->size;
    const char *data = bg_buffer_detach(out);
    *sealed = (bergy_bytes){data, data ? size : 0};
    BG_TRY_ALLOC(data, error);
    return BERGY_OK;
}

void bg_pack_text(bg_buffer *out, const char *text) {
    bg_avro_write_bytes(out, bg_bytes_of_text(text));
}

void bg_pack_texts(bg_buffer *out, const char *const *texts, size_t count) {
    bg_avro_write_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        bg_pack_text(out, texts[i]);
    }
}

void bg_pack_properties(bg_buffer *out, const bergy_properties *properties) {
    const size_t count = bergy_properties_count(properties);
    bg_avro_write_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        bg_pack_text(out, properties->items[i].key);
        bg_pack_text(out, properties->items[i].value);
    }
}

bergy_status bg_envelope_open(bergy_bytes sealed, bg_envelope_kind kind, bg_arena *arena, bg_unpacker *from,
                              bergy_error *error) {
    const uint8_t *start = sealed.data;
    if (sealed.size < HEADER_SIZE + CHECKSUM_SIZE || memcmp(start, SIGNATURE, VERSION_AT) != 0) {
        return BG_FAIL(error, BERGY_CORRUPT, "the bytes are not %s", KIND_NAMES[kind]);
    }
    const uint8_t *end = start + sealed.size - CHECKSUM_SIZE;
    if (bg_crc32(0, start, (size_t)(end - start)) != bg_load_u32(end)) {
        return BG_FAIL(error, BERGY_CORRUPT, "%s is damaged: its checksum is wrong", KIND_NAMES[kind]);
    }
    if (start[VERSION_AT] != VERSION) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "%s has version %d, not %d; install one release of Bergy on all machines",
                       KIND_NAMES[kind], start[VERSION_AT], VERSION);
    }
    if (start[KIND_AT] != kind) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the bytes are not %s, but %s", KIND_NAMES[kind],
                       start[KIND_AT] < BG_ENVELOPE_KIND_COUNT ? KIND_NAMES[start[KIND_AT]] : "unknown");
    }
    *from = (bg_unpacker){{start + HEADER_SIZE, end}, arena};
    return BERGY_OK;
}

bergy_status bg_unpacker_check(const bg_unpacker *from, bergy_error *error) {
    BG_TRY_ALLOC(!from->lacks_memory, error);
    return from->in.failed ? BG_FAIL(error, BERGY_CORRUPT, "the bytes of a task or its result are damaged")
                           : BERGY_OK;
}

bergy_status bg_unpacker_finish(bg_unpacker *from, bergy_error *error) {
    from->in.failed |= from->in.at != from->in.end;
    return bg_unpacker_check(from, error);
}

void *bg_unpacker_allocated(bg_unpacker *from, void *memory) {
    if (!memory) {
        from->lacks_memory = true;
        bg_avro_fail(&from->in);
    }
    return memory;
}

int64_t bg_unpack_within(bg_unpacker *from, int64_t least, int64_t most) {
    const int64_t value = bg_unpack_long(from);
    if (value < least || value > most) {
        bg_avro_fail(&from->in);
        return least;
    }
    return value;
}

void *bg_unpack_array(bg_unpacker *from, size_t item_size, size_t *count) {
    /* Each item takes a byte at least. */
    const size_t wanted = (size_t)bg_unpack_within(from, 0, from->in.end - from->in.at);
    void *items = bg_unpacker_allocated(from, bg_arena_alloc(from->arena, wanted, item_size));
    *count = items ? wanted : 0;
    return items;
}

bg_bytes bg_unpack_bytes(bg_unpacker *from) {
    const bg_bytes bytes = bg_avro_read_bytes(&from->in);
    const void *copy = bg_unpacker_allocated(from, bg_arena_copy(from->arena, bytes.data, bytes.size));
    return copy ? bg_bytes_of(copy, bytes.size) : bg_bytes_of_text("");
}

const char *bg_unpack_text(bg_unpacker *from) {
    const bg_bytes bytes = bg_unpack_bytes(from);
    if (memchr(bytes.data, 0, bytes.size)) {
        bg_avro_fail(&from->in);
    }
    return (const char *)bytes.data;
}

const char *const *bg_unpack_texts(bg_unpacker *from, size_t *count) {
    const char **texts = (const char **)bg_unpack_array(from, sizeof *texts, count);
    for (size_t i = 0; i < *count; i++) {
        texts[i] = bg_unpack_text(from);
    }
    return texts;
}

bergy_properties bg_unpack_properties(bg_unpacker *from) {
    bergy_properties properties;
    properties.items = bg_unpack_array(from, sizeof *properties.items, &properties.count);
    for (size_t i = 0; i < properties.count; i++) {
        properties.items[i].key = bg_unpack_text(from);
        properties.items[i].value = bg_unpack_text(from);
    }
    return properties;
}
