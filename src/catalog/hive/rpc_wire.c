/* Values to bytes and back. Numbers are big-endian, and a struct ends with a zero byte. */
#include "base/text.h"
#include "catalog/hive/rpc.h"

#define VERSION 0x80010000U
#define CALL 1U
#define REPLY 2U
#define EXCEPTION 3U
#define END_OF_STRUCT 0
#define MOST_DEPTH 32
#define MOST_REPLY_MEMORY (256 * BG_MIB)
#define TEXT_PIECE_SIZE (16 * BG_KIB)

/* 0 for what is no number. */
static size_t width_of(uint8_t type) {
    static const uint8_t widths[] = {[BG_RPC_BOOL] = 1, [BG_RPC_BYTE] = 1, [BG_RPC_DOUBLE] = 8,
                                     [BG_RPC_I16] = 2,  [BG_RPC_I32] = 4,  [BG_RPC_I64] = 8};
    return type < BG_COUNT_OF(widths) ? widths[type] : 0;
}

static void write_number(bg_buffer *out, uint64_t number, size_t width) {
    while (width-- > 0) {
        bg_buffer_append_byte(out, (uint8_t)(number >> (8 * width)));
    }
}

static void write_text(bg_buffer *out, bg_bytes text) {
    write_number(out, text.size, sizeof(int32_t));
    bg_buffer_append(out, text.data, text.size);
}

static void write_value(bg_buffer *out, const bg_rpc_value *value) {
    if (width_of(value->type)) {
        write_number(out, (uint64_t)value->number, width_of(value->type));
        return;
    }
    if (value->type == BG_RPC_STRING) {
        write_text(out, value->text);
        return;
    }

    const bool is_struct = value->type == BG_RPC_STRUCT;
    if (!is_struct) {
        size_t count = 0;
        for (const bg_rpc_value *child = value->first; child; child = child->next) {
            count++;
        }
        bg_buffer_append(out, &value->key_type, value->type == BG_RPC_MAP);
        bg_buffer_append_byte(out, value->item_type);
        write_number(out, value->type == BG_RPC_MAP ? count / 2 : count, sizeof(int32_t));
    }
    for (const bg_rpc_value *child = value->first; child; child = child->next) {
        if (is_struct) {
            bg_buffer_append_byte(out, child->type);
            write_number(out, (uint16_t)child->id, sizeof(int16_t));
        }
        write_value(out, child);
    }
    if (is_struct) {
        bg_buffer_append_byte(out, END_OF_STRUCT);
    }
}

bergy_status bg_rpc_write_call(bg_buffer *out, const char *method, const bg_rpc_value *arguments,
                               bergy_error *error) {
    BG_TRY_ALLOC(arguments && !arguments->memory->failed, error);
    write_number(out, VERSION | CALL, sizeof(int32_t));
    write_text(out, bg_bytes_of_text(method));
    /* No sequence number, since a connection that misses a reply is closed. */
    write_number(out, 0, sizeof(int32_t));
    write_value(out, arguments);
    return bg_buffer_check(out, error);
}

typedef struct reader {
    bg_rpc_source source;
    bg_rpc_memory *memory;
    size_t memory_left;
    bergy_error *error;
} reader;

static bergy_status fail(const reader *in, const char *problem) {
    return BG_FAIL(in->error, BERGY_IO_FAILED, "the reply %s", problem);
}

static bergy_status read_number(reader *in, size_t width, uint64_t *number) {
    uint8_t bytes[sizeof *number] = {0};
    BG_TRY(in->source.read(in->source.context, bytes + sizeof bytes - width, width, in->error));
    *number = __builtin_bswap64(bg_load_u64(bytes));
    return BERGY_OK;
}

static bergy_status spend(reader *in, size_t size) {
    if (size > in->memory_left) {
        return fail(in, "is larger than the limit of 256 MiB");
    }
    in->memory_left -= size;
    return BERGY_OK;
}

/* Its size is only a claim, so the memory grows as the bytes come. */
static bergy_status read_pieces(reader *in, size_t size, bg_buffer *text) {
    while (text->size < size) {
        const size_t piece = BG_MIN(size - text->size, TEXT_PIECE_SIZE);
        uint8_t *end = bg_buffer_reserve(text, piece);
        BG_TRY_ALLOC(end, in->error);
        BG_TRY(in->source.read(in->source.context, end, piece, in->error));
        text->size += piece;
    }
    return BERGY_OK;
}

static bergy_status read_text(reader *in, bg_bytes *text) {
    uint64_t size;
    BG_TRY(read_number(in, sizeof(int32_t), &size));
    BG_TRY(spend(in, size + 1));

    bg_buffer pieces = {0};
    const bergy_status status = read_pieces(in, size, &pieces);
    *text = bg_bytes_of(bg_buffer_move_to_arena(&pieces, in->memory->arena), size);
    BG_TRY(status);
    BG_TRY_ALLOC(text->data, in->error);
    return BERGY_OK;
}

static bergy_status read_value(reader *in, bg_rpc_value *value, int depth);

static bergy_status read_child(reader *in, bg_rpc_value *parent, uint8_t type, int16_t id, int depth) {
    BG_TRY(spend(in, sizeof(bg_rpc_value)));
    bg_rpc_value *child = BG_NEW(in->memory->arena, bg_rpc_value, 1);
    BG_TRY_ALLOC(child, in->error);
    *child = (bg_rpc_value){.memory = in->memory, .type = type, .id = id};
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    return depth < MOST_DEPTH ? read_value(in, child, depth + 1) : fail(in, "is nested too deeply");
}

static bergy_status read_fields(reader *in, bg_rpc_value *value, int depth) {
    for (;;) {
        uint64_t type;
        uint64_t id;
        BG_TRY(read_number(in, 1, &type));
        if (type == END_OF_STRUCT) {
            return BERGY_OK;
        }
        BG_TRY(read_number(in, sizeof(int16_t), &id));
        BG_TRY(read_child(in, value, (uint8_t)type, (int16_t)id, depth));
    }
}

static bergy_status read_items(reader *in, bg_rpc_value *value, int depth) {
    const bool is_map = value->type == BG_RPC_MAP;
    uint64_t types;
    uint64_t count;
    BG_TRY(read_number(in, is_map ? 2 : 1, &types));
    BG_TRY(read_number(in, sizeof(int32_t), &count));
    value->key_type = (uint8_t)(types >> 8);
    value->item_type = (uint8_t)types;
    for (; count > 0; count--) {
        if (is_map) {
            BG_TRY(read_child(in, value, value->key_type, 0, depth));
        }
        BG_TRY(read_child(in, value, value->item_type, 0, depth));
    }
    return BERGY_OK;
}

static bergy_status read_value(reader *in, bg_rpc_value *value, int depth) {
    switch (value->type) {
    case BG_RPC_STRING:
        return read_text(in, &value->text);
    case BG_RPC_STRUCT:
        return read_fields(in, value, depth);
    case BG_RPC_MAP:
    case BG_RPC_SET:
    case BG_RPC_LIST:
        return read_items(in, value, depth);
    default:
        break;
    }
    const size_t width = width_of(value->type);
    if (width == 0) {
        return fail(in, "holds a value of an unknown type");
    }
    uint64_t number;
    BG_TRY(read_number(in, width, &number));
    const size_t spare_bits = 8 * (sizeof number - width);
    value->number = (int64_t)(number << spare_bits) >> spare_bits;
    return BERGY_OK;
}

bergy_status bg_rpc_read_reply(bg_rpc_source source, const char *method, bg_rpc_memory *memory,
                               bg_rpc_value **reply, bool *is_exception, bergy_error *error) {
    reader in = {source, memory, MOST_REPLY_MEMORY, error};
    uint64_t head;
    BG_TRY(read_number(&in, sizeof(int32_t), &head));
    *is_exception = head == (VERSION | EXCEPTION);
    if (head != (VERSION | REPLY) && !*is_exception) {
        return fail(&in,
                    "is not in Thrift's plain binary protocol; Kerberos, TLS and framing are not supported");
    }

    bg_bytes name;
    uint64_t sequence_number;
    BG_TRY(read_text(&in, &name));
    BG_TRY(read_number(&in, sizeof(int32_t), &sequence_number));
    if (!*is_exception && !bg_bytes_equal(name, bg_bytes_of_text(method))) {
        return fail(&in, "is to another call");
    }
    *reply = bg_rpc_new_struct(memory);
    BG_TRY_ALLOC(*reply, error);
    return read_fields(&in, *reply, 0);
}
