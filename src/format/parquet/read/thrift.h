/* Reading Thrift's compact protocol. A reader remembers a failure and then yields nothing, so read freely
 * and check once. A field that is not read, or has another type than the one asked for, is skipped.
 *
 *     for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) { switch (field.id) ... } */
#ifndef BG_FORMAT_PARQUET_READ_THRIFT_H
#define BG_FORMAT_PARQUET_READ_THRIFT_H

#include "format/parquet/format.h"

typedef struct bg_thrift_reader {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} bg_thrift_reader;

typedef struct bg_thrift_field {
    int32_t id;
    bg_thrift_type type; /* BG_THRIFT_STOP once it has been read */
} bg_thrift_field;

static inline bg_thrift_reader bg_thrift_reader_of(bg_bytes bytes) {
    return (bg_thrift_reader){bytes.data, bytes.data + bytes.size, false};
}

/* Moves to the next field of a struct. False at its end. */
bool bg_thrift_next(bg_thrift_reader *reader, bg_thrift_field *field);

/* Each returns false, and leaves `*value`, when the field has another type. */
bool bg_thrift_read_i64(bg_thrift_reader *reader, bg_thrift_field *field, int64_t *value);
bool bg_thrift_read_i32(bg_thrift_reader *reader, bg_thrift_field *field, int32_t *value);
bool bg_thrift_read_double(bg_thrift_reader *reader, bg_thrift_field *field, double *value);
bool bg_thrift_read_bool(const bg_thrift_field *field, bool *value);
bool bg_thrift_read_bytes(bg_thrift_reader *reader, bg_thrift_field *field, bg_bytes *value);

/* True when the field is a struct, whose fields the caller must then go through. */
bool bg_thrift_enter(bg_thrift_field *field);

/* The id of the member of a union, whose content is skipped; or 0. */
int32_t bg_thrift_read_choice(bg_thrift_reader *reader, bg_thrift_field *field);

/* The length of a list, which is no more than the bytes left, and 0 for another type. The caller must
 * then read each item. BG_THRIFT_TRUE stands for booleans. */
size_t bg_thrift_enter_list(bg_thrift_reader *reader, bg_thrift_field *field, bg_thrift_type item_type);
int64_t bg_thrift_integer_item(bg_thrift_reader *reader);
bool bg_thrift_bool_item(bg_thrift_reader *reader);
bg_bytes bg_thrift_bytes_item(bg_thrift_reader *reader);

#endif
