#include "format/parquet/write/thrift.h"

void bg_thrift_append_bool(bg_buffer *to, bool value) {
    bg_buffer_append_byte(to, value ? BG_THRIFT_TRUE : BG_THRIFT_FALSE);
}

void bg_thrift_append_integer(bg_buffer *to, int64_t value) {
    bg_buffer_append_varint(to, bg_zigzag_encode(value));
}

void bg_thrift_append_bytes(bg_buffer *to, bg_bytes value) {
    bg_buffer_append_varint(to, value.size);
    bg_buffer_append(to, value.data, value.size);
}

void bg_thrift_append_choice(bg_buffer *to, int choice) {
    bg_thrift_writer choices = {to};
    bg_thrift_writer member = bg_thrift_put_struct(&choices, choice);
    bg_thrift_end(&member);
    bg_thrift_end(&choices);
}

void bg_thrift_put_header(bg_thrift_writer *writer, int id, bg_thrift_type type) {
    const int delta = id - writer->last_id;
    if (delta <= BG_THRIFT_MAX_ID_DELTA) {
        bg_buffer_append_byte(writer->to, (uint8_t)((unsigned)delta << 4 | type));
    } else {
        bg_buffer_append_byte(writer->to, (uint8_t)type);
        bg_thrift_append_integer(writer->to, id);
    }
    writer->last_id = id;
}

void bg_thrift_put_bool(bg_thrift_writer *writer, int id, bool value) {
    bg_thrift_put_header(writer, id, value ? BG_THRIFT_TRUE : BG_THRIFT_FALSE);
}

void bg_thrift_put_i32(bg_thrift_writer *writer, int id, int64_t value) {
    bg_thrift_put_header(writer, id, BG_THRIFT_I32);
    bg_thrift_append_integer(writer->to, value);
}

void bg_thrift_put_i64(bg_thrift_writer *writer, int id, int64_t value) {
    bg_thrift_put_header(writer, id, BG_THRIFT_I64);
    bg_thrift_append_integer(writer->to, value);
}

void bg_thrift_put_double(bg_thrift_writer *writer, int id, double value) {
    bg_thrift_put_header(writer, id, BG_THRIFT_DOUBLE);
    bg_buffer_append(writer->to, &value, sizeof value);
}

void bg_thrift_put_bytes(bg_thrift_writer *writer, int id, bg_bytes value) {
    bg_thrift_put_header(writer, id, BG_THRIFT_BINARY);
    bg_thrift_append_bytes(writer->to, value);
}

bg_thrift_writer bg_thrift_put_struct(bg_thrift_writer *writer, int id) {
    bg_thrift_put_header(writer, id, BG_THRIFT_STRUCT);
    return (bg_thrift_writer){writer->to};
}

void bg_thrift_put_choice(bg_thrift_writer *writer, int id, int choice) {
    bg_thrift_put_header(writer, id, BG_THRIFT_STRUCT);
    bg_thrift_append_choice(writer->to, choice);
}

void bg_thrift_put_list(bg_thrift_writer *writer, int id, bg_thrift_type item_type, size_t count) {
    bg_thrift_put_header(writer, id, BG_THRIFT_LIST);
    bg_buffer_append_byte(writer->to, (uint8_t)(BG_MIN(count, (size_t)BG_THRIFT_LONG_LIST) << 4 | item_type));
    if (count >= BG_THRIFT_LONG_LIST) {
        bg_buffer_append_varint(writer->to, count);
    }
}

void bg_thrift_end(bg_thrift_writer *writer) {
    bg_buffer_append_byte(writer->to, BG_THRIFT_STOP);
}
