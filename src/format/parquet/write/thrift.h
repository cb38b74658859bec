/* Writes Thrift's compact protocol to a buffer, which remembers a failed allocation. */
#ifndef BG_FORMAT_PARQUET_WRITE_THRIFT_H
#define BG_FORMAT_PARQUET_WRITE_THRIFT_H

#include "format/parquet/format.h"

/* One struct being written. Give its fields in rising order of id, and then end it. */
typedef struct bg_thrift_writer {
    bg_buffer *to;
    int last_id;
} bg_thrift_writer;

/* A field's header alone, for a value that is already encoded. */
void bg_thrift_put_header(bg_thrift_writer *writer, int id, bg_thrift_type type);

void bg_thrift_put_bool(bg_thrift_writer *writer, int id, bool value);
void bg_thrift_put_i32(bg_thrift_writer *writer, int id, int64_t value);
void bg_thrift_put_i64(bg_thrift_writer *writer, int id, int64_t value);
void bg_thrift_put_double(bg_thrift_writer *writer, int id, double value);
void bg_thrift_put_bytes(bg_thrift_writer *writer, int id, bg_bytes value);

/* Returns the writer of the inner struct. */
bg_thrift_writer bg_thrift_put_struct(bg_thrift_writer *writer, int id);

/* A union whose chosen member is an empty struct. */
void bg_thrift_put_choice(bg_thrift_writer *writer, int id, int choice);

/* The items follow: structs with writers of their own, and others through the functions below. */
void bg_thrift_put_list(bg_thrift_writer *writer, int id, bg_thrift_type item_type, size_t count);

void bg_thrift_append_bool(bg_buffer *to, bool value);
void bg_thrift_append_integer(bg_buffer *to, int64_t value);
void bg_thrift_append_bytes(bg_buffer *to, bg_bytes value);
void bg_thrift_append_choice(bg_buffer *to, int choice);

void bg_thrift_end(bg_thrift_writer *writer);

#endif
