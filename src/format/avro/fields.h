/* An Avro schema as the fields of a data file. Each field's source is its bg_avro_node, union and all. */
#ifndef BG_FORMAT_AVRO_FIELDS_H
#define BG_FORMAT_AVRO_FIELDS_H

#include "format/avro/schema.h"
#include "format/decode_plan.h"

bergy_status bg_avro_describe_fields(const bg_avro_node *schema, bg_arena *arena, bg_file_field *root,
                                     bergy_error *error);

#endif
