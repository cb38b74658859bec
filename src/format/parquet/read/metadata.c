#include "format/parquet/read/metadata.h"

#include "base/calendar.h"
#include "format/parquet/read/thrift.h"

#include <math.h>

#define ENCODING_BIT(encoding) (UINT64_C(1) << (encoding))
#define NO_RANGE ((bg_file_range){-1, -1})

static const bg_annotation CONVERTED_TYPES[] = {
    [BG_CONVERTED_UTF8] = {.type = BG_LOGICAL_STRING},
    [BG_CONVERTED_MAP] = {.type = BG_LOGICAL_MAP},
    [BG_CONVERTED_MAP_KEY_VALUE] = {.type = BG_LOGICAL_MAP},
    [BG_CONVERTED_LIST] = {.type = BG_LOGICAL_LIST},
    [BG_CONVERTED_ENUM] = {.type = BG_LOGICAL_ENUM},
    [BG_CONVERTED_DECIMAL] = {.type = BG_LOGICAL_DECIMAL},
    [BG_CONVERTED_DATE] = {.type = BG_LOGICAL_DATE},
    [BG_CONVERTED_TIME_MILLIS] = {.type = BG_LOGICAL_TIME, .per_second = BG_MILLIS_PER_SECOND},
    [BG_CONVERTED_TIME_MICROS] = {.type = BG_LOGICAL_TIME, .per_second = BG_MICROS_PER_SECOND},
    [BG_CONVERTED_TIMESTAMP_MILLIS] = {.type = BG_LOGICAL_TIMESTAMP,
                                       .is_utc = true,
                                       .per_second = BG_MILLIS_PER_SECOND},
    [BG_CONVERTED_TIMESTAMP_MICROS] = {.type = BG_LOGICAL_TIMESTAMP,
                                       .is_utc = true,
                                       .per_second = BG_MICROS_PER_SECOND},
    [BG_CONVERTED_UINT_8] = {.type = BG_LOGICAL_INTEGER, .bit_width = 8, .is_unsigned = true},
    [BG_CONVERTED_UINT_16] = {.type = BG_LOGICAL_INTEGER, .bit_width = 16, .is_unsigned = true},
    [BG_CONVERTED_UINT_32] = {.type = BG_LOGICAL_INTEGER, .bit_width = 32, .is_unsigned = true},
    [BG_CONVERTED_UINT_64] = {.type = BG_LOGICAL_INTEGER, .bit_width = 64, .is_unsigned = true},
    [BG_CONVERTED_INT_8] = {.type = BG_LOGICAL_INTEGER, .bit_width = 8},
    [BG_CONVERTED_INT_16] = {.type = BG_LOGICAL_INTEGER, .bit_width = 16},
    [BG_CONVERTED_INT_32] = {.type = BG_LOGICAL_INTEGER, .bit_width = 32},
    [BG_CONVERTED_INT_64] = {.type = BG_LOGICAL_INTEGER, .bit_width = 64},
    [BG_CONVERTED_JSON] = {.type = BG_LOGICAL_JSON},
    [BG_CONVERTED_BSON] = {.type = BG_LOGICAL_BSON},
};

static int64_t ticks_per_second(int32_t unit) {
    switch (unit) {
    case BG_UNIT_MILLIS:
        return BG_MILLIS_PER_SECOND;
    case BG_UNIT_MICROS:
        return BG_MICROS_PER_SECOND;
    case BG_UNIT_NANOS:
        return BG_NANOS_PER_SECOND;
    default:
        return 0;
    }
}

static void parse_type_parameter(bg_thrift_reader *reader, bg_thrift_field *field,
                                 bg_annotation *annotation) {
    const bool is_decimal = annotation->type == BG_LOGICAL_DECIMAL;
    const bool is_integer = annotation->type == BG_LOGICAL_INTEGER;
    const bool is_time = annotation->type == BG_LOGICAL_TIME || annotation->type == BG_LOGICAL_TIMESTAMP;
    const bool is_spatial =
        annotation->type == BG_LOGICAL_GEOMETRY || annotation->type == BG_LOGICAL_GEOGRAPHY;

    if (is_decimal && field->id == BG_PQ_DECIMAL_SCALE) {
        bg_thrift_read_i32(reader, field, &annotation->scale);
    } else if (is_decimal && field->id == BG_PQ_DECIMAL_PRECISION) {
        bg_thrift_read_i32(reader, field, &annotation->precision);
    } else if (is_integer && field->id == BG_PQ_INT_BIT_WIDTH) {
        bg_thrift_read_i32(reader, field, &annotation->bit_width);
    } else if (is_integer && field->id == BG_PQ_INT_IS_SIGNED) {
        annotation->is_unsigned = field->type == BG_THRIFT_FALSE;
    } else if (is_time && field->id == BG_PQ_TIME_IS_ADJUSTED_TO_UTC) {
        bg_thrift_read_bool(field, &annotation->is_utc);
    } else if (is_time && field->id == BG_PQ_TIME_UNIT) {
        annotation->per_second = ticks_per_second(bg_thrift_read_choice(reader, field));
    } else if (is_spatial && field->id == BG_PQ_SPATIAL_CRS) {
        bg_thrift_read_bytes(reader, field, &annotation->crs);
    } else if (annotation->type == BG_LOGICAL_GEOGRAPHY && field->id == BG_PQ_SPATIAL_ALGORITHM) {
        bg_thrift_read_i32(reader, field, &annotation->algorithm);
    }
}

static void parse_logical_type(bg_thrift_reader *reader, bg_annotation *annotation) {
    for (bg_thrift_field member = {0}; bg_thrift_next(reader, &member);) {
        if (member.id <= 0 || !bg_thrift_enter(&member)) {
            continue;
        }
        annotation->type = (bg_logical_type)member.id;
        for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
            parse_type_parameter(reader, &field, annotation);
        }
    }
}

static void parse_element(bg_thrift_reader *reader, bg_schema_element *element) {
    *element = (bg_schema_element){.name = bg_bytes_of_text(""), .type = -1, .child_count = -1};
    int32_t converted = -1;
    int32_t precision = 0;
    int32_t scale = 0;

    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_ELEMENT_TYPE) {
            bg_thrift_read_i32(reader, &field, &element->type);
        } else if (field.id == BG_PQ_ELEMENT_TYPE_LENGTH) {
            bg_thrift_read_i32(reader, &field, &element->type_length);
        } else if (field.id == BG_PQ_ELEMENT_REPETITION_TYPE) {
            bg_thrift_read_i32(reader, &field, &element->repetition);
        } else if (field.id == BG_PQ_ELEMENT_NAME) {
            bg_thrift_read_bytes(reader, &field, &element->name);
        } else if (field.id == BG_PQ_ELEMENT_NUM_CHILDREN) {
            bg_thrift_read_i32(reader, &field, &element->child_count);
        } else if (field.id == BG_PQ_ELEMENT_CONVERTED_TYPE) {
            bg_thrift_read_i32(reader, &field, &converted);
        } else if (field.id == BG_PQ_ELEMENT_SCALE) {
            bg_thrift_read_i32(reader, &field, &scale);
        } else if (field.id == BG_PQ_ELEMENT_PRECISION) {
            bg_thrift_read_i32(reader, &field, &precision);
        } else if (field.id == BG_PQ_ELEMENT_FIELD_ID) {
            element->has_field_id = bg_thrift_read_i32(reader, &field, &element->field_id);
        } else if (field.id == BG_PQ_ELEMENT_LOGICAL_TYPE && bg_thrift_enter(&field)) {
            parse_logical_type(reader, &element->annotation);
        }
    }

    if (element->annotation.type == BG_LOGICAL_NONE && converted >= 0 &&
        (size_t)converted < BG_COUNT_OF(CONVERTED_TYPES)) {
        element->annotation = CONVERTED_TYPES[converted];
        element->annotation.precision = precision;
        element->annotation.scale = scale;
    }
}

void bg_statistics_parse(bg_thrift_reader *reader, bg_stored_statistics *statistics) {
    bg_bytes old_min = {0};
    bg_bytes old_max = {0};

    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_STATISTICS_MAX) {
            bg_thrift_read_bytes(reader, &field, &old_max);
        } else if (field.id == BG_PQ_STATISTICS_MIN) {
            bg_thrift_read_bytes(reader, &field, &old_min);
        } else if (field.id == BG_PQ_STATISTICS_MAX_VALUE) {
            bg_thrift_read_bytes(reader, &field, &statistics->max);
        } else if (field.id == BG_PQ_STATISTICS_MIN_VALUE) {
            bg_thrift_read_bytes(reader, &field, &statistics->min);
        } else if (field.id == BG_PQ_STATISTICS_IS_MIN_VALUE_EXACT) {
            bg_thrift_read_bool(&field, &statistics->is_min_exact);
        } else if (field.id == BG_PQ_STATISTICS_IS_MAX_VALUE_EXACT) {
            bg_thrift_read_bool(&field, &statistics->is_max_exact);
        } else if (field.id == BG_PQ_STATISTICS_NULL_COUNT) {
            bg_thrift_read_i64(reader, &field, &statistics->null_count);
        } else if (field.id == BG_PQ_STATISTICS_NAN_COUNT) {
            bg_thrift_read_i64(reader, &field, &statistics->nan_count);
        }
    }

    if (!statistics->min.data && !statistics->max.data) {
        statistics->min = old_min;
        statistics->max = old_max;
        statistics->is_old_order = true;
    }
}

/* A set of encodings is a bit for each. Those that we do not know share the last. */
static uint64_t encoding_bit(int64_t encoding) {
    return ENCODING_BIT(BG_MIN((uint64_t)encoding, 63));
}

static uint64_t parse_encodings(bg_thrift_reader *reader, bg_thrift_field *list) {
    uint64_t encodings = 0;
    for (size_t left = bg_thrift_enter_list(reader, list, BG_THRIFT_I32); left > 0; left--) {
        encodings |= encoding_bit(bg_thrift_integer_item(reader));
    }
    return encodings;
}

static uint64_t parse_data_page_encodings(bg_thrift_reader *reader, bg_thrift_field *list) {
    uint64_t encodings = 0;
    for (size_t left = bg_thrift_enter_list(reader, list, BG_THRIFT_STRUCT); left > 0; left--) {
        int32_t page_type = BG_PAGE_DATA;
        int32_t encoding = BG_ENCODING_PLAIN;
        for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
            if (field.id == BG_PQ_ENCODING_STATS_PAGE_TYPE) {
                bg_thrift_read_i32(reader, &field, &page_type);
            } else if (field.id == BG_PQ_ENCODING_STATS_ENCODING) {
                bg_thrift_read_i32(reader, &field, &encoding);
            }
        }
        encodings |= page_type == BG_PAGE_DICTIONARY ? 0 : encoding_bit(encoding);
    }
    return encodings;
}

/* Without counts of pages, PLAIN among a chunk's encodings may be its dictionary's or a fallback's. */
static bool is_all_dictionary(uint64_t of_chunk, uint64_t of_data_pages) {
    const uint64_t codes =
        ENCODING_BIT(BG_ENCODING_PLAIN_DICTIONARY) | ENCODING_BIT(BG_ENCODING_RLE_DICTIONARY);
    const uint64_t levels = ENCODING_BIT(BG_ENCODING_RLE) | ENCODING_BIT(BG_ENCODING_BIT_PACKED);
    const uint64_t of_values = of_data_pages ? of_data_pages : of_chunk & ~levels;
    return of_values != 0 && (of_values & ~codes) == 0;
}

static void parse_sizes(bg_thrift_reader *reader, bg_chunk_metadata *chunk) {
    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_SIZES_UNENCODED_BYTE_ARRAY_DATA_BYTES) {
            bg_thrift_read_i64(reader, &field, &chunk->string_size);
        }
    }
}

/* Without memory there is no box, which only costs speed. */
static const bg_box *parse_box(bg_thrift_reader *reader, bg_arena *arena) {
    bg_box box = {{NAN, NAN}, {NAN, NAN}};
    double *const places[] = {&box.lowest[BG_AXIS_X], &box.highest[BG_AXIS_X], &box.lowest[BG_AXIS_Y],
                              &box.highest[BG_AXIS_Y]};
    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        const size_t place = (size_t)field.id - BG_PQ_BOX_XMIN;
        if (place < BG_COUNT_OF(places)) {
            bg_thrift_read_double(reader, &field, places[place]);
        }
    }
    return bg_arena_copy(arena, &box, sizeof box);
}

static void parse_geospatial(bg_thrift_reader *reader, bg_arena *arena, bg_chunk_metadata *chunk) {
    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_GEOSPATIAL_BBOX && bg_thrift_enter(&field)) {
            chunk->statistics.box = parse_box(reader, arena);
        }
    }
}

static void parse_column(bg_thrift_reader *reader, bg_arena *arena, bg_chunk_metadata *chunk) {
    int64_t dictionary_offset = 0;
    uint64_t encodings = 0;
    uint64_t data_page_encodings = 0;

    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_COLUMN_ENCODINGS) {
            encodings = parse_encodings(reader, &field);
        } else if (field.id == BG_PQ_COLUMN_CODEC) {
            bg_thrift_read_i32(reader, &field, &chunk->codec);
        } else if (field.id == BG_PQ_COLUMN_NUM_VALUES) {
            bg_thrift_read_i64(reader, &field, &chunk->value_count);
        } else if (field.id == BG_PQ_COLUMN_TOTAL_UNCOMPRESSED_SIZE) {
            bg_thrift_read_i64(reader, &field, &chunk->uncompressed_size);
        } else if (field.id == BG_PQ_COLUMN_TOTAL_COMPRESSED_SIZE) {
            bg_thrift_read_i64(reader, &field, &chunk->pages.size);
        } else if (field.id == BG_PQ_COLUMN_DATA_PAGE_OFFSET) {
            bg_thrift_read_i64(reader, &field, &chunk->pages.offset);
        } else if (field.id == BG_PQ_COLUMN_DICTIONARY_PAGE_OFFSET) {
            bg_thrift_read_i64(reader, &field, &dictionary_offset);
        } else if (field.id == BG_PQ_COLUMN_STATISTICS && bg_thrift_enter(&field)) {
            bg_statistics_parse(reader, &chunk->statistics);
        } else if (field.id == BG_PQ_COLUMN_ENCODING_STATS) {
            data_page_encodings = parse_data_page_encodings(reader, &field);
        } else if (field.id == BG_PQ_COLUMN_BLOOM_FILTER_OFFSET) {
            bg_thrift_read_i64(reader, &field, &chunk->bloom_filter.offset);
        } else if (field.id == BG_PQ_COLUMN_SIZE_STATISTICS && bg_thrift_enter(&field)) {
            parse_sizes(reader, chunk);
        } else if (field.id == BG_PQ_COLUMN_GEOSPATIAL_STATISTICS && bg_thrift_enter(&field)) {
            parse_geospatial(reader, arena, chunk);
        }
    }

    /* Some writers give 0 for no dictionary, and some leave out the offset of one that comes first. */
    if (dictionary_offset > 0 && (dictionary_offset < chunk->pages.offset || chunk->pages.offset == 0)) {
        chunk->pages.offset = dictionary_offset;
    }
    chunk->is_all_dictionary = is_all_dictionary(encodings, data_page_encodings);
}

static void parse_chunk(bg_thrift_reader *reader, bg_arena *arena, bg_chunk_metadata *chunk) {
    *chunk = (bg_chunk_metadata){
        .value_count = -1,
        .string_size = -1,
        .pages = NO_RANGE,
        .offset_index = NO_RANGE,
        .column_index = NO_RANGE,
        .bloom_filter = NO_RANGE,
        .statistics = {.null_count = -1, .nan_count = -1},
    };

    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        bg_bytes path = {0};
        if (field.id == BG_PQ_CHUNK_FILE_PATH && bg_thrift_read_bytes(reader, &field, &path)) {
            chunk->is_elsewhere = path.size > 0;
        } else if (field.id == BG_PQ_CHUNK_META_DATA && bg_thrift_enter(&field)) {
            parse_column(reader, arena, chunk);
        } else if (field.id == BG_PQ_CHUNK_OFFSET_INDEX_OFFSET) {
            bg_thrift_read_i64(reader, &field, &chunk->offset_index.offset);
        } else if (field.id == BG_PQ_CHUNK_OFFSET_INDEX_LENGTH) {
            bg_thrift_read_i64(reader, &field, &chunk->offset_index.size);
        } else if (field.id == BG_PQ_CHUNK_COLUMN_INDEX_OFFSET) {
            bg_thrift_read_i64(reader, &field, &chunk->column_index.offset);
        } else if (field.id == BG_PQ_CHUNK_COLUMN_INDEX_LENGTH) {
            bg_thrift_read_i64(reader, &field, &chunk->column_index.size);
        } else if (field.id == BG_PQ_CHUNK_CRYPTO_METADATA ||
                   field.id == BG_PQ_CHUNK_ENCRYPTED_COLUMN_METADATA) {
            chunk->is_encrypted = true;
        }
    }
}

/* The functions below return false when out of memory. */

static bool parse_group(bg_thrift_reader *reader, bg_arena *arena, bg_group_metadata *group) {
    group->row_count = -1;
    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_GROUP_NUM_ROWS) {
            bg_thrift_read_i64(reader, &field, &group->row_count);
        } else if (field.id == BG_PQ_GROUP_COLUMNS) {
            group->chunk_count = bg_thrift_enter_list(reader, &field, BG_THRIFT_STRUCT);
            group->chunks = BG_NEW(arena, bg_chunk_metadata, group->chunk_count);
            if (!group->chunks) {
                return false;
            }
            for (size_t i = 0; i < group->chunk_count; i++) {
                parse_chunk(reader, arena, &group->chunks[i]);
            }
        }
    }
    return true;
}

static bool parse_groups(bg_thrift_reader *reader, bg_thrift_field *list, bg_arena *arena,
                         bg_footer *footer) {
    footer->group_count = bg_thrift_enter_list(reader, list, BG_THRIFT_STRUCT);
    footer->groups = BG_NEW(arena, bg_group_metadata, footer->group_count);
    for (size_t i = 0; footer->groups && i < footer->group_count; i++) {
        if (!parse_group(reader, arena, &footer->groups[i])) {
            return false;
        }
    }
    return footer->groups != NULL;
}

static bool parse_elements(bg_thrift_reader *reader, bg_thrift_field *list, bg_arena *arena,
                           bg_footer *footer) {
    footer->element_count = bg_thrift_enter_list(reader, list, BG_THRIFT_STRUCT);
    footer->elements = BG_NEW(arena, bg_schema_element, footer->element_count);
    for (size_t i = 0; footer->elements && i < footer->element_count; i++) {
        parse_element(reader, &footer->elements[i]);
    }
    return footer->elements != NULL;
}

static bool parse_orders(bg_thrift_reader *reader, bg_thrift_field *list, bg_arena *arena,
                         bg_footer *footer) {
    footer->order_count = bg_thrift_enter_list(reader, list, BG_THRIFT_STRUCT);
    footer->orders = BG_NEW(arena, bg_column_order, footer->order_count);
    for (size_t i = 0; footer->orders && i < footer->order_count; i++) {
        bg_thrift_field item = {.type = BG_THRIFT_STRUCT};
        footer->orders[i] = (bg_column_order)bg_thrift_read_choice(reader, &item);
    }
    return footer->orders != NULL;
}

bergy_status bg_footer_parse(bg_bytes bytes, bg_arena *arena, bg_footer *footer, bergy_error *error) {
    *footer = (bg_footer){0};
    bg_thrift_reader reader = bg_thrift_reader_of(bytes);

    for (bg_thrift_field field = {0}; bg_thrift_next(&reader, &field);) {
        if (field.id == BG_PQ_FILE_SCHEMA) {
            BG_TRY_ALLOC(parse_elements(&reader, &field, arena, footer), error);
        } else if (field.id == BG_PQ_FILE_ROW_GROUPS) {
            BG_TRY_ALLOC(parse_groups(&reader, &field, arena, footer), error);
        } else if (field.id == BG_PQ_FILE_COLUMN_ORDERS) {
            BG_TRY_ALLOC(parse_orders(&reader, &field, arena, footer), error);
        } else if (field.id == BG_PQ_FILE_KEY_VALUE_METADATA && field.type == BG_THRIFT_LIST) {
            footer->pairs = bg_bytes_of(reader.at, (size_t)(reader.end - reader.at));
        }
    }

    if (reader.failed || footer->element_count == 0 || !footer->groups) {
        return BG_FAIL(error, BERGY_CORRUPT, "the Parquet footer is damaged");
    }
    return BERGY_OK;
}

bg_bytes bg_footer_value(const bg_footer *footer, bg_bytes key) {
    if (!footer->pairs.data) {
        return (bg_bytes){0};
    }
    bg_thrift_reader reader = bg_thrift_reader_of(footer->pairs);
    bg_thrift_field list = {.type = BG_THRIFT_LIST};
    for (size_t left = bg_thrift_enter_list(&reader, &list, BG_THRIFT_STRUCT); left > 0; left--) {
        bg_bytes name = {0};
        bg_bytes value = {0};
        for (bg_thrift_field field = {0}; bg_thrift_next(&reader, &field);) {
            if (field.id == BG_PQ_PAIR_KEY || field.id == BG_PQ_PAIR_VALUE) {
                bg_thrift_read_bytes(&reader, &field, field.id == BG_PQ_PAIR_KEY ? &name : &value);
            }
        }
        if (bg_bytes_equal(name, key)) {
            return value;
        }
    }
    return (bg_bytes){0};
}
