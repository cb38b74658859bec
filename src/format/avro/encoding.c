#include "format/avro/encoding.h"

int64_t bg_avro_read_integer(bg_avro_cursor *in, const bg_avro_node *node, int64_t absent) {
    node = bg_avro_read_branch(in, node);
    if (!node) {
        return absent;
    }
    if (node->kind == BG_AVRO_INT || node->kind == BG_AVRO_LONG) {
        return bg_avro_read_long(in);
    }
    if (node->kind == BG_AVRO_BOOLEAN && in->at < in->end) {
        return *in->at++ != 0;
    }
    bg_avro_fail(in);
    return absent;
}

bg_bytes bg_avro_read_binary(bg_avro_cursor *in, const bg_avro_node *node) {
    node = bg_avro_read_branch(in, node);
    if (node && node->kind == BG_AVRO_FIXED) {
        return bg_avro_read_fixed(in, node->size);
    }
    if (node && (node->kind == BG_AVRO_BYTES || node->kind == BG_AVRO_STRING)) {
        return bg_avro_read_bytes(in);
    }
    if (node) {
        bg_avro_fail(in);
    }
    return (bg_bytes){0};
}

static void skip_items(bg_avro_cursor *in, const bg_avro_node *node) {
    for (size_t count; (count = bg_avro_read_item_count(in, node)) > 0;) {
        for (; count > 0 && !in->failed; count--) {
            if (node->kind == BG_AVRO_MAP) {
                bg_avro_read_bytes(in);
            }
            bg_avro_skip(in, node->children);
        }
    }
}

void bg_avro_skip(bg_avro_cursor *in, const bg_avro_node *node) {
    switch (node->kind) {
    case BG_AVRO_NULL:
        break;
    case BG_AVRO_BOOLEAN:
        bg_avro_read_fixed(in, 1);
        break;
    case BG_AVRO_INT:
    case BG_AVRO_LONG:
    case BG_AVRO_ENUM:
        bg_avro_read_long(in);
        break;
    case BG_AVRO_FLOAT:
        bg_avro_read_fixed(in, sizeof(float));
        break;
    case BG_AVRO_DOUBLE:
        bg_avro_read_fixed(in, sizeof(double));
        break;
    case BG_AVRO_BYTES:
    case BG_AVRO_STRING:
    case BG_AVRO_FIXED:
        bg_avro_read_binary(in, node);
        break;
    case BG_AVRO_RECORD:
        for (size_t i = 0; i < node->child_count; i++) {
            bg_avro_skip(in, &node->children[i]);
        }
        break;
    case BG_AVRO_ARRAY:
    case BG_AVRO_MAP:
        skip_items(in, node);
        break;
    case BG_AVRO_UNION:
        node = bg_avro_read_branch(in, node);
        if (node) {
            bg_avro_skip(in, node);
        }
        break;
    }
}
