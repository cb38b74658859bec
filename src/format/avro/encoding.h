/* Avro's binary encoding. A cursor remembers bad input and then gives zeros, so decode freely and check
 * once. */
#ifndef BG_FORMAT_AVRO_ENCODING_H
#define BG_FORMAT_AVRO_ENCODING_H

#include "base/buffer.h"
#include "format/avro/schema.h"

typedef struct bg_avro_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} bg_avro_cursor;

static inline void bg_avro_fail(bg_avro_cursor *in) {
    in->at = in->end;
    in->failed = true;
}

static inline int64_t bg_avro_read_long(bg_avro_cursor *in) {
    uint64_t value = 0;
    if (!bg_varint_read(&in->at, in->end, &value)) {
        bg_avro_fail(in);
    }
    return bg_zigzag_decode(value);
}

/* Each ends with a byte whose high bit is clear, so eight bytes are passed at a time. */
static inline void bg_avro_skip_longs(bg_avro_cursor *in, size_t count) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; count >= sizeof ones && (size_t)(in->end - in->at) >= sizeof ones; in->at += sizeof ones) {
        count -= ((~bg_load_u64(in->at) >> 7 & ones) * ones) >> 56;
    }
    for (; count > 0 && in->at < in->end; in->at++) {
        count -= *in->at < 0x80;
    }
    if (count > 0) {
        bg_avro_fail(in);
    }
}

static inline bg_bytes bg_avro_read_fixed(bg_avro_cursor *in, size_t size) {
    if (size > (size_t)(in->end - in->at)) {
        bg_avro_fail(in);
        size = 0;
    }
    in->at += size;
    return bg_bytes_of(in->at - size, size);
}

static inline bg_bytes bg_avro_read_bytes(bg_avro_cursor *in) {
    return bg_avro_read_fixed(in, (size_t)bg_avro_read_long(in));
}

/* The type of the value that comes next: a union's chosen branch, or the node. NULL for a null. */
static inline const bg_avro_node *bg_avro_read_branch(bg_avro_cursor *in, const bg_avro_node *node) {
    if (node->kind == BG_AVRO_UNION) {
        const uint64_t branch = (uint64_t)bg_avro_read_long(in);
        if (branch >= node->child_count) {
            bg_avro_fail(in);
            return NULL;
        }
        node = &node->children[branch];
    }
    return node->kind == BG_AVRO_NULL ? NULL : node;
}

/* The number of items in an array's or map's next block; 0 at its end. Each takes a byte at least, but for
 * `free_count` of them. */
static inline size_t bg_avro_read_count(bg_avro_cursor *in, size_t free_count) {
    const int64_t signed_count = bg_avro_read_long(in);
    if (signed_count < 0) {
        bg_avro_read_long(in); /* the block's size in bytes */
    }
    const uint64_t count = signed_count < 0 ? 0 - (uint64_t)signed_count : (uint64_t)signed_count;
    if (count > (size_t)(in->end - in->at) + free_count) {
        bg_avro_fail(in);
        return 0;
    }
    return count;
}

static inline size_t bg_avro_read_block_count(bg_avro_cursor *in) {
    return bg_avro_read_count(in, 0);
}

/* The same for any array or map, such as one of nulls. */
static inline size_t bg_avro_read_item_count(bg_avro_cursor *in, const bg_avro_node *node) {
    return bg_avro_read_count(in, node->children->is_empty ? BG_MIB : 0);
}

/* Of a boolean, int or long; any other type fails the cursor. `absent` stands for null. */
int64_t bg_avro_read_integer(bg_avro_cursor *in, const bg_avro_node *node, int64_t absent);
/* Of a bytes, string or fixed. `data` is NULL for null. */
bg_bytes bg_avro_read_binary(bg_avro_cursor *in, const bg_avro_node *node);

void bg_avro_skip(bg_avro_cursor *in, const bg_avro_node *node);

static inline void bg_avro_write_long(bg_buffer *out, int64_t value) {
    bg_buffer_append_varint(out, bg_zigzag_encode(value));
}

static inline void bg_avro_write_bytes(bg_buffer *out, bg_bytes bytes) {
    bg_avro_write_long(out, (int64_t)bytes.size);
    bg_buffer_append(out, bytes.data, bytes.size);
}

/* Chooses the branch of a union of null and one type, and returns `is_present`. */
static inline bool bg_avro_write_presence(bg_buffer *out, bool is_present) {
    bg_avro_write_long(out, is_present);
    return is_present;
}

static inline void bg_avro_write_optional_bytes(bg_buffer *out, bg_bytes bytes) {
    if (bg_avro_write_presence(out, bytes.data != NULL)) {
        bg_avro_write_bytes(out, bytes);
    }
}

#endif
