#include "format/parquet/read/thrift.h"

#include "base/text.h"

/* Parquet's own structs nest six deep. */
#define MAX_SKIP_DEPTH 32
#define TYPE_MASK 0x0F

static void fail(bg_thrift_reader *reader) {
    reader->failed = true;
    reader->at = reader->end;
}

static uint8_t read_byte(bg_thrift_reader *reader) {
    if (reader->at == reader->end) {
        fail(reader);
        return 0;
    }
    return *reader->at++;
}

static uint64_t read_varint(bg_thrift_reader *reader) {
    uint64_t value = 0;
    if (!bg_varint_read(&reader->at, reader->end, &value)) {
        fail(reader);
    }
    return value;
}

/* Every byte and every item takes at least one byte. */
static size_t checked_count(bg_thrift_reader *reader, uint64_t count) {
    if (count > (uint64_t)(reader->end - reader->at)) {
        fail(reader);
        return 0;
    }
    return count;
}

static bg_bytes take(bg_thrift_reader *reader, uint64_t size) {
    const size_t checked = checked_count(reader, size);
    reader->at += checked;
    return bg_bytes_of(reader->at - checked, checked);
}

int64_t bg_thrift_integer_item(bg_thrift_reader *reader) {
    return bg_zigzag_decode(read_varint(reader));
}

bool bg_thrift_bool_item(bg_thrift_reader *reader) {
    return read_byte(reader) == BG_THRIFT_TRUE;
}

bg_bytes bg_thrift_bytes_item(bg_thrift_reader *reader) {
    return take(reader, read_varint(reader));
}

static bool is_bool(bg_thrift_type type) {
    return type == BG_THRIFT_TRUE || type == BG_THRIFT_FALSE;
}

static bool is_varint(bg_thrift_type type) {
    return type == BG_THRIFT_I16 || type == BG_THRIFT_I32 || type == BG_THRIFT_I64;
}

static size_t read_list_header(bg_thrift_reader *reader, bg_thrift_type *item_type) {
    const uint8_t header = read_byte(reader);
    *item_type = header & TYPE_MASK;
    return checked_count(reader,
                         header >> 4 == BG_THRIFT_LONG_LIST ? read_varint(reader) : (uint64_t)(header >> 4));
}

static bool read_field_header(bg_thrift_reader *reader, bg_thrift_field *field) {
    const uint8_t header = read_byte(reader);
    field->type = header & TYPE_MASK;
    if (field->type == BG_THRIFT_STOP) {
        return false;
    }

    const int64_t id = header >> 4 ? field->id + (header >> 4) : bg_thrift_integer_item(reader);
    if (id < INT16_MIN || id > INT16_MAX) {
        fail(reader);
    }
    field->id = (int32_t)id;
    return !reader->failed;
}

static void skip_item(bg_thrift_reader *reader, bg_thrift_type type, int depth);

/* A boolean field has its value in its header. */
static void skip_field(bg_thrift_reader *reader, bg_thrift_type type, int depth) {
    if (type != BG_THRIFT_STOP && !is_bool(type)) {
        skip_item(reader, type, depth);
    }
}

static void skip_container(bg_thrift_reader *reader, bg_thrift_type type, int depth) {
    if (type == BG_THRIFT_STRUCT) {
        for (bg_thrift_field field = {0}; read_field_header(reader, &field);) {
            skip_field(reader, field.type, depth);
        }
    } else if (type == BG_THRIFT_MAP) {
        const size_t count = checked_count(reader, read_varint(reader));
        const uint8_t types = count ? read_byte(reader) : 0;
        for (size_t i = 0; i < count && !reader->failed; i++) {
            skip_item(reader, types >> 4, depth);
            skip_item(reader, types & TYPE_MASK, depth);
        }
    } else {
        bg_thrift_type item_type = BG_THRIFT_STOP;
        const size_t count = read_list_header(reader, &item_type);
        for (size_t i = 0; i < count && !reader->failed; i++) {
            skip_item(reader, item_type, depth);
        }
    }
}

static void skip_item(bg_thrift_reader *reader, bg_thrift_type type, int depth) {
    if (is_varint(type)) {
        read_varint(reader);
    } else if (type == BG_THRIFT_BINARY) {
        bg_thrift_bytes_item(reader);
    } else if (is_bool(type) || type == BG_THRIFT_BYTE) {
        read_byte(reader);
    } else if (type == BG_THRIFT_DOUBLE || type == BG_THRIFT_UUID) {
        take(reader, type == BG_THRIFT_DOUBLE ? sizeof(double) : BG_UUID_SIZE);
    } else if (type >= BG_THRIFT_LIST && type <= BG_THRIFT_STRUCT && depth < MAX_SKIP_DEPTH) {
        skip_container(reader, type, depth + 1);
    } else {
        fail(reader);
    }
}

bool bg_thrift_next(bg_thrift_reader *reader, bg_thrift_field *field) {
    skip_field(reader, field->type, 0);
    return read_field_header(reader, field);
}

/* Marks the field as read, if it has the type. */
static bool claim(bg_thrift_field *field, bg_thrift_type type) {
    const bool has_type = field->type == type;
    if (has_type) {
        field->type = BG_THRIFT_STOP;
    }
    return has_type;
}

bool bg_thrift_read_i64(bg_thrift_reader *reader, bg_thrift_field *field, int64_t *value) {
    if (claim(field, BG_THRIFT_BYTE)) {
        const int byte = read_byte(reader);
        *value = byte > INT8_MAX ? byte - (UINT8_MAX + 1) : byte;
        return true;
    }
    if (!is_varint(field->type)) {
        return false;
    }
    field->type = BG_THRIFT_STOP;
    *value = bg_thrift_integer_item(reader);
    return true;
}

bool bg_thrift_read_i32(bg_thrift_reader *reader, bg_thrift_field *field, int32_t *value) {
    int64_t wide = 0;
    if (!bg_thrift_read_i64(reader, field, &wide)) {
        return false;
    }
    if (wide < INT32_MIN || wide > INT32_MAX) {
        fail(reader);
    }
    *value = (int32_t)wide;
    return true;
}

bool bg_thrift_read_bool(const bg_thrift_field *field, bool *value) {
    if (is_bool(field->type)) {
        *value = field->type == BG_THRIFT_TRUE;
    }
    return is_bool(field->type);
}

bool bg_thrift_read_double(bg_thrift_reader *reader, bg_thrift_field *field, double *value) {
    const bg_bytes bytes = claim(field, BG_THRIFT_DOUBLE) ? take(reader, sizeof *value) : (bg_bytes){0};
    if (bytes.size == sizeof *value) {
        memcpy(value, bytes.data, sizeof *value);
    }
    return bytes.size == sizeof *value;
}

bool bg_thrift_read_bytes(bg_thrift_reader *reader, bg_thrift_field *field, bg_bytes *value) {
    if (!claim(field, BG_THRIFT_BINARY)) {
        return false;
    }
    *value = bg_thrift_bytes_item(reader);
    return true;
}

bool bg_thrift_enter(bg_thrift_field *field) {
    return claim(field, BG_THRIFT_STRUCT);
}

int32_t bg_thrift_read_choice(bg_thrift_reader *reader, bg_thrift_field *field) {
    int32_t choice = 0;
    if (bg_thrift_enter(field)) {
        for (bg_thrift_field member = {0}; bg_thrift_next(reader, &member);) {
            choice = member.id;
        }
    }
    return choice;
}

size_t bg_thrift_enter_list(bg_thrift_reader *reader, bg_thrift_field *field, bg_thrift_type item_type) {
    if (field->type != BG_THRIFT_LIST) {
        return 0;
    }

    bg_thrift_reader inside = *reader;
    bg_thrift_type found = BG_THRIFT_STOP;
    const size_t count = read_list_header(&inside, &found);
    if (found != item_type && !(is_bool(found) && is_bool(item_type)) &&
        !(is_varint(found) && is_varint(item_type))) {
        return 0;
    }
    *reader = inside;
    field->type = BG_THRIFT_STOP;
    return count;
}
