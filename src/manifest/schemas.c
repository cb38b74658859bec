#include "manifest/schemas.h"

#include "base/calendar.h"
#include "base/text.h"

typedef enum shape {
    PLAIN,
    LIST, /* the element's id follows the field's */
    MAP,  /* from int; the value's id follows `key_id` */
    ENTRY_FILE,
    PARTITION,
    SUMMARIES,
} shape;

typedef struct schema_field {
    const char *name;
    int32_t id;
    bg_presence presence;
    const char *type;
    shape shape;
    int32_t key_id;
    int first_version;
    int last_version; /* 0 for none */
} schema_field;

/* The writers encode in the order of these tables. */
static const schema_field entry_fields[] = {
    {"status", ENTRY_STATUS, BG_REQUIRED, "int"},
    {"snapshot_id", ENTRY_SNAPSHOT_ID, BG_OPTIONAL, "long"},
    {"sequence_number", ENTRY_SEQUENCE_NUMBER, BG_OPTIONAL, "long", .first_version = 2},
    {"file_sequence_number", ENTRY_FILE_SEQUENCE_NUMBER, BG_OPTIONAL, "long", .first_version = 2},
    {"data_file", ENTRY_DATA_FILE, BG_REQUIRED, NULL, ENTRY_FILE},
    {NULL},
};

static const schema_field file_fields[] = {
    {"content", FILE_CONTENT, BG_REQUIRED, "int", .first_version = 2},
    {"file_path", FILE_PATH, BG_REQUIRED, "string"},
    {"file_format", FILE_FORMAT, BG_REQUIRED, "string"},
    {"partition", FILE_PARTITION, BG_REQUIRED, NULL, PARTITION},
    {"record_count", FILE_RECORD_COUNT, BG_REQUIRED, "long"},
    {"file_size_in_bytes", FILE_SIZE, BG_REQUIRED, "long"},
    {"block_size_in_bytes", FILE_BLOCK_SIZE, BG_REQUIRED, "long", .last_version = 1},
    {"column_sizes", FILE_COLUMN_SIZES, BG_OPTIONAL, "long", MAP, 117},
    {"value_counts", FILE_VALUE_COUNTS, BG_OPTIONAL, "long", MAP, 119},
    {"null_value_counts", FILE_NULL_COUNTS, BG_OPTIONAL, "long", MAP, 121},
    {"nan_value_counts", FILE_NAN_COUNTS, BG_OPTIONAL, "long", MAP, 138},
    {"lower_bounds", FILE_LOWER_BOUNDS, BG_OPTIONAL, "bytes", MAP, 126},
    {"upper_bounds", FILE_UPPER_BOUNDS, BG_OPTIONAL, "bytes", MAP, 129},
    {"key_metadata", FILE_KEY_METADATA, BG_OPTIONAL, "bytes"},
    {"split_offsets", FILE_SPLIT_OFFSETS, BG_OPTIONAL, "long", LIST},
    {"equality_ids", FILE_EQUALITY_IDS, BG_OPTIONAL, "int", LIST, .first_version = 2},
    {"sort_order_id", FILE_SORT_ORDER_ID, BG_OPTIONAL, "int"},
    {"first_row_id", FILE_FIRST_ROW_ID, BG_OPTIONAL, "long", .first_version = 3},
    {"referenced_data_file", FILE_REFERENCED_DATA_FILE, BG_OPTIONAL, "string", .first_version = 2},
    {"content_offset", FILE_CONTENT_OFFSET, BG_OPTIONAL, "long", .first_version = 3},
    {"content_size_in_bytes", FILE_CONTENT_SIZE, BG_OPTIONAL, "long", .first_version = 3},
    {NULL},
};

static const schema_field manifest_fields[] = {
    {"manifest_path", MANIFEST_PATH, BG_REQUIRED, "string"},
    {"manifest_length", MANIFEST_LENGTH, BG_REQUIRED, "long"},
    {"partition_spec_id", MANIFEST_SPEC_ID, BG_REQUIRED, "int"},
    {"content", MANIFEST_CONTENT, BG_REQUIRED, "int"},
    {"sequence_number", MANIFEST_SEQUENCE_NUMBER, BG_REQUIRED, "long"},
    {"min_sequence_number", MANIFEST_MIN_SEQUENCE_NUMBER, BG_REQUIRED, "long"},
    {"added_snapshot_id", MANIFEST_SNAPSHOT_ID, BG_REQUIRED, "long"},
    {"added_files_count", MANIFEST_ADDED_FILES, BG_REQUIRED, "int"},
    {"existing_files_count", MANIFEST_EXISTING_FILES, BG_REQUIRED, "int"},
    {"deleted_files_count", MANIFEST_DELETED_FILES, BG_REQUIRED, "int"},
    {"added_rows_count", MANIFEST_ADDED_ROWS, BG_REQUIRED, "long"},
    {"existing_rows_count", MANIFEST_EXISTING_ROWS, BG_REQUIRED, "long"},
    {"deleted_rows_count", MANIFEST_DELETED_ROWS, BG_REQUIRED, "long"},
    {"partitions", MANIFEST_PARTITIONS, BG_OPTIONAL, NULL, SUMMARIES},
    {"key_metadata", MANIFEST_KEY_METADATA, BG_OPTIONAL, "bytes"},
    {"first_row_id", MANIFEST_FIRST_ROW_ID, BG_OPTIONAL, "long", .first_version = 3},
    {NULL},
};

static const schema_field version_1_manifest_fields[] = {
    {"manifest_path", MANIFEST_PATH, BG_REQUIRED, "string"},
    {"manifest_length", MANIFEST_LENGTH, BG_REQUIRED, "long"},
    {"partition_spec_id", MANIFEST_SPEC_ID, BG_REQUIRED, "int"},
    {"added_snapshot_id", MANIFEST_SNAPSHOT_ID, BG_REQUIRED, "long"},
    {"added_files_count", MANIFEST_ADDED_FILES, BG_OPTIONAL, "int"},
    {"existing_files_count", MANIFEST_EXISTING_FILES, BG_OPTIONAL, "int"},
    {"deleted_files_count", MANIFEST_DELETED_FILES, BG_OPTIONAL, "int"},
    {"partitions", MANIFEST_PARTITIONS, BG_OPTIONAL, NULL, SUMMARIES},
    {"added_rows_count", MANIFEST_ADDED_ROWS, BG_OPTIONAL, "long"},
    {"existing_rows_count", MANIFEST_EXISTING_ROWS, BG_OPTIONAL, "long"},
    {"deleted_rows_count", MANIFEST_DELETED_ROWS, BG_OPTIONAL, "long"},
    {"key_metadata", MANIFEST_KEY_METADATA, BG_OPTIONAL, "bytes"},
    {NULL},
};

static const schema_field summary_fields[] = {
    {"contains_null", SUMMARY_CONTAINS_NULL, BG_REQUIRED, "boolean"},
    {"contains_nan", SUMMARY_CONTAINS_NAN, BG_OPTIONAL, "boolean"},
    {"lower_bound", SUMMARY_LOWER_BOUND, BG_OPTIONAL, "bytes"},
    {"upper_bound", SUMMARY_UPPER_BOUND, BG_OPTIONAL, "bytes"},
    {NULL},
};

/* Avro's names are ASCII letters, digits and underscores. Java spells other UTF-16 units in hexadecimal. */
static void append_sanitised(bg_buffer *out, const char *name) {
    bg_buffer_append(out, "_", bg_is_digit(name[0]));
    for (bg_bytes rest = bg_bytes_of_text(name); rest.size > 0;) {
        uint32_t point = rest.data[0];
        const size_t size = bg_utf8_decode(rest, &point);
        if (point < 0x80 && (bg_is_letter((int)point) || bg_is_digit((int)point) || point == '_')) {
            bg_buffer_append_byte(out, (uint8_t)point);
        } else {
            bg_buffer_append_format(out, "_x%X", point);
        }
        rest = bg_bytes_of(rest.data + BG_MAX(size, 1), rest.size - BG_MAX(size, 1));
    }
}

/* A named type is spelled out once, and then goes by its name. */
static void put_fixed(bg_buffer *out, const bg_type *type) {
    const size_t size =
        type->id == BG_DECIMAL ? bg_decimal_size_for_precision(type->precision) : type->length;
    bg_buffer name = {0};
    if (type->id == BG_DECIMAL) {
        bg_buffer_append_format(&name, "\"decimal_%d_%d\"", type->precision, type->scale);
    } else if (type->id == BG_UUID) {
        bg_buffer_append_text(&name, "\"uuid_fixed\"");
    } else {
        bg_buffer_append_format(&name, "\"fixed_%zu\"", size);
    }
    bg_buffer start = {0};
    bg_buffer_append_format(&start, "{\"type\":\"fixed\",\"name\":%.*s", (int)name.size,
                            name.failed ? "" : (char *)name.data);

    out->failed |= name.failed || start.failed;
    if (!out->failed && memmem(out->data, out->size, start.data, start.size)) {
        bg_buffer_append(out, name.data, name.size);
    } else {
        bg_buffer_append(out, start.data, start.size);
        bg_json_put_int(out, "size", (int64_t)size);
        bg_json_put_text(out, "logicalType", type->id == BG_UUID ? "uuid" : NULL);
        if (type->id == BG_DECIMAL) {
            bg_json_put_text(out, "logicalType", "decimal");
            bg_json_put_int(out, "precision", type->precision);
            bg_json_put_int(out, "scale", type->scale);
        }
        bg_json_close(out, '}');
    }
    bg_buffer_release(&name);
    bg_buffer_release(&start);
}

static void put_partition_type(bg_buffer *out, const bg_type *type) {
    static const char *const spellings[] = {
        [BG_BOOLEAN] = "\"boolean\"",
        [BG_INT] = "\"int\"",
        [BG_LONG] = "\"long\"",
        [BG_FLOAT] = "\"float\"",
        [BG_DOUBLE] = "\"double\"",
        [BG_STRING] = "\"string\"",
        [BG_BINARY] = "\"bytes\"",
        [BG_DATE] = "{\"type\":\"int\",\"logicalType\":\"date\"}",
        [BG_TIME] = "{\"type\":\"long\",\"logicalType\":\"time-micros\"}",
    };
    if (type->id < BG_COUNT_OF(spellings) && spellings[type->id]) {
        bg_buffer_append_text(out, spellings[type->id]);
    } else if (bg_type_per_second(type)) {
        bg_buffer_append_text(out, "{\"type\":\"long\"");
        bg_json_put_text(out, "logicalType",
                         bg_type_per_second(type) == BG_MICROS_PER_SECOND ? "timestamp-micros"
                                                                          : "timestamp-nanos");
        bg_json_put_bool(out, "adjust-to-utc", bg_type_has_zone(type));
        bg_json_close(out, '}');
    } else {
        put_fixed(out, type);
    }
}

static void open_field(bg_buffer *out, const char *name, bg_presence presence) {
    bg_json_open(out, NULL, '{');
    bg_buffer_append_text(out, "\"name\":\"");
    const size_t start = out->size;
    append_sanitised(out, name);
    const bool is_changed = out->size - start != strlen(name);
    bg_buffer_append_byte(out, '"');
    bg_json_put_text(out, "iceberg-field-name", is_changed ? name : NULL);
    bg_json_begin_value(out, "type");
    bg_buffer_append_text(out, presence == BG_OPTIONAL ? "[\"null\"," : "");
}

static void close_field(bg_buffer *out, int32_t id, bg_presence presence) {
    bg_buffer_append_text(out, presence == BG_OPTIONAL ? "],\"default\":null" : "");
    bg_json_put_int(out, "field-id", id);
    bg_json_close(out, '}');
}

static void put_fields(bg_buffer *out, const schema_field *fields, int version,
                       const bg_partition_spec *spec);

#define RECORD_START(name) "{\"type\":\"record\",\"name\":\"" name "\",\"fields\":["
#define ARRAY_START "{\"type\":\"array\",\"items\":"

static void put_map(bg_buffer *out, const schema_field *field) {
    const schema_field pair[] = {{"key", field->key_id, BG_REQUIRED, "int"},
                                 {"value", field->key_id + 1, BG_REQUIRED, field->type},
                                 {NULL}};
    bg_buffer_append_format(out, ARRAY_START RECORD_START("k%d_v%d"), pair[0].id, pair[1].id);
    put_fields(out, pair, 0, NULL);
    bg_buffer_append_text(out, ",\"logicalType\":\"map\"}");
}

static void put_partition(bg_buffer *out, const bg_partition_spec *spec) {
    bg_buffer_append_format(out, RECORD_START("r%d"), FILE_PARTITION);
    for (size_t i = 0; spec && i < spec->field_count; i++) {
        open_field(out, spec->fields[i].name, BG_OPTIONAL);
        put_partition_type(out, spec->fields[i].result_type);
        close_field(out, spec->fields[i].field_id, BG_OPTIONAL);
    }
    bg_buffer_append_text(out, "]}");
}

/* Ends the record too. */
static void put_fields(bg_buffer *out, const schema_field *fields, int version,
                       const bg_partition_spec *spec) {
    for (const schema_field *field = fields; field->name; field++) {
        if (version < field->first_version || (field->last_version && version > field->last_version)) {
            continue;
        }
        open_field(out, field->name, field->presence);
        switch (field->shape) {
        case PLAIN:
            bg_json_append_string(out, bg_bytes_of_text(field->type));
            break;
        case LIST:
            bg_buffer_append_format(out, ARRAY_START "\"%s\",\"element-id\":%d}", field->type, field->id + 1);
            break;
        case MAP:
            put_map(out, field);
            break;
        case ENTRY_FILE:
            bg_buffer_append_format(out, RECORD_START("r%d"), field->id);
            put_fields(out, file_fields, version, spec);
            break;
        case PARTITION:
            put_partition(out, spec);
            break;
        case SUMMARIES:
            bg_buffer_append_format(out, ARRAY_START RECORD_START("r%d"), SUMMARY_RECORD);
            put_fields(out, summary_fields, version, spec);
            bg_buffer_append_format(out, ",\"element-id\":%d}", SUMMARY_RECORD);
            break;
        }
        close_field(out, field->id, field->presence);
    }
    bg_buffer_append_text(out, "]}");
}

const char *bg_manifest_schema(int format_version, const bg_partition_spec *spec, bg_arena *arena) {
    bg_buffer out = {0};
    bg_buffer_append_text(&out, RECORD_START("manifest_entry"));
    put_fields(&out, entry_fields, format_version, spec);
    return bg_buffer_move_to_arena(&out, arena);
}

const char *bg_manifest_list_schema(int format_version, bg_arena *arena) {
    bg_buffer out = {0};
    bg_buffer_append_text(&out, RECORD_START("manifest_file"));
    put_fields(&out, format_version == 1 ? version_1_manifest_fields : manifest_fields, format_version, NULL);
    return bg_buffer_move_to_arena(&out, arena);
}

bergy_status bg_manifest_check_deletes_fit(int format_version, bool is_vector, bergy_error *error) {
    const int needed = is_vector ? 3 : 2;
    if (format_version < needed) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "the table has %s, which need format version %d, but its metadata says %d",
                       is_vector ? "deletion vectors" : "delete files", needed, format_version);
    }
    return BERGY_OK;
}
