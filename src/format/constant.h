/* The values of fields that a data file lacks, and columns full of them. */
#ifndef BG_FORMAT_CONSTANT_H
#define BG_FORMAT_CONSTANT_H

#include "column/arrow_field.h"
#include "spec/data_file.h"

/* The field's identity partition value, else its initial default, else null. */
bg_value bg_missing_field_value(const bergy_file *file, const bergy_field *field);

/* The same for a field that is to be read, which fails for a delete file: it must have all that is asked. */
bergy_status bg_stand_in_for_field(const bergy_file *file, const bergy_field *field, bg_value *value,
                                   bergy_error *error);

/* One field of a struct's default, which may be null. */
bg_value bg_struct_value_field(const bg_value *value, const bergy_field *field);

/* Fills a zeroed column, which the caller releases on failure too. `type` may be NULL for a null value. */
bergy_status bg_constant_column(const bg_arrow_field *arrow, const bg_type *type, const bg_value *value,
                                size_t length, bg_column *column, bergy_error *error);

#endif
