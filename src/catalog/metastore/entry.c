#include "catalog/metastore/entry.h"

#include "base/text.h"
#include "catalog/table.h"

#define TABLE_TYPE "table_type"
#define ICEBERG "ICEBERG"
#define PREVIOUS_POINTER "previous_metadata_location"
#define LONGEST_COMMENT 255
#define LONGEST_KEY 255

static const char *plain_type_name(const bg_type *type, const char *zoned) {
    switch (type->id) {
    case BG_BOOLEAN:
        return "boolean";
    case BG_INT:
        return "int";
    case BG_LONG:
        return "bigint";
    case BG_FLOAT:
        return "float";
    case BG_DOUBLE:
        return "double";
    case BG_DATE:
        return "date";
    case BG_TIMESTAMP:
    case BG_TIMESTAMP_NS:
        return BG_HIVE_TIMESTAMP;
    case BG_TIMESTAMPTZ:
    case BG_TIMESTAMPTZ_NS:
        return zoned;
    case BG_TIME:
    case BG_STRING:
    case BG_UUID:
        return "string";
    case BG_UNKNOWN:
        return "void";
    case BG_VARIANT:
        return "struct<metadata:binary,value:binary>";
    default:
        return "binary";
    }
}

static void append_type_name(bg_buffer *text, const bg_type *type, const char *zoned) {
    if (type->id == BG_DECIMAL) {
        bg_buffer_append_format(text, "decimal(%d,%d)", type->precision, type->scale);
        return;
    }
    if (!bg_type_is_nested(type)) {
        bg_buffer_append_text(text, plain_type_name(type, zoned));
        return;
    }
    static const char *const openings[] = {[BG_STRUCT] = "struct<", [BG_LIST] = "array<", [BG_MAP] = "map<"};
    bg_buffer_append_text(text, openings[type->id]);
    for (size_t i = 0; i < type->field_count; i++) {
        bg_buffer_append(text, ",", i > 0);
        if (type->id == BG_STRUCT) {
            bg_buffer_append_format(text, "%s:", type->fields[i].name);
        }
        append_type_name(text, type->fields[i].type, zoned);
    }
    bg_buffer_append_byte(text, '>');
}

const char *bg_hive_type_name(const bg_type *type, const char *zoned, bg_arena *arena) {
    bg_buffer text = {0};
    append_type_name(&text, type, zoned);
    return bg_buffer_move_to_arena(&text, arena);
}

/* Glue takes only what XML can hold. */
static bool is_printable(uint32_t code_point) {
    return code_point >= ' ' && code_point != UINT16_MAX - 1 && code_point != UINT16_MAX;
}

/* Both servers count as Java does. */
static size_t units_of(uint32_t code_point) {
    return code_point > UINT16_MAX ? 2 : 1;
}

bool bg_entry_is_line(const char *text, size_t longest) {
    bg_bytes rest = bg_bytes_of_text(text);
    for (size_t units = 0; rest.size > 0;) {
        uint32_t code_point = 0;
        const size_t size = bg_utf8_decode(rest, &code_point);
        units += units_of(code_point);
        if (size == 0 || units > longest || !(is_printable(code_point) || code_point == '\t')) {
            return false;
        }
        rest = bg_bytes_of(rest.data + size, rest.size - size);
    }
    return *text;
}

const char *bg_entry_fit_text(const char *text, size_t longest, const char *kept, bg_arena *arena) {
    bg_buffer fitted = {0};
    bg_bytes rest = bg_bytes_of_text(text);
    for (size_t units = 0; rest.size > 0;) {
        uint32_t code_point = 0;
        const size_t size = bg_utf8_decode(rest, &code_point);
        units += units_of(code_point);
        if (size == 0 || units > longest) {
            break;
        }
        const bool stays = is_printable(code_point) || bg_index_in(kept, *rest.data) >= 0;
        bg_append_code_point(&fitted, stays ? code_point : ' ');
        rest = bg_bytes_of(rest.data + size, rest.size - size);
    }
    return bg_buffer_move_to_arena(&fitted, arena);
}

const char *bg_entry_comment(const char *doc, bg_arena *arena) {
    return bg_entry_fit_text(doc, LONGEST_COMMENT, "", arena);
}

bool bg_entry_is_iceberg(const bergy_properties *parameters) {
    const char *type = bergy_properties_get(parameters, TABLE_TYPE);
    return type && bg_equal_ignoring_case(bg_bytes_of_text(type), "iceberg");
}

bergy_status bg_entry_read_pointer(const bergy_properties *parameters, const bg_name *name, const char **file,
                                   bergy_error *error) {
    if (!parameters) {
        return BG_FAIL(error, BERGY_NO_SUCH_TABLE, "Table does not exist: %s", name->text);
    }
    if (!bg_entry_is_iceberg(parameters)) {
        const char *type = bergy_properties_get(parameters, TABLE_TYPE);
        return BG_FAIL(error, BERGY_NO_SUCH_TABLE, "%s is not an Iceberg table: its " TABLE_TYPE " is %s",
                       name->text, type ? type : "not set");
    }
    *file = bergy_properties_get(parameters, BG_ENTRY_POINTER);
    return *file && **file
               ? BERGY_OK
               : BG_FAIL(error, BERGY_CORRUPT, "the catalog has no " BG_ENTRY_POINTER " for %s", name->text);
}

bergy_status bg_entry_check_swap(const bergy_properties *parameters, const bg_pointer_swap *swap,
                                 bergy_error *error) {
    if (!swap->expected) {
        return parameters ? BG_FAIL(error, BERGY_TABLE_EXISTS, "Table %s already exists", swap->name->text)
                          : BERGY_OK;
    }
    const char *file;
    BG_TRY(bg_entry_read_pointer(parameters, swap->name, &file, error));
    return bg_text_equal(file, swap->expected)
               ? BERGY_OK
               : BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer changed %s first", swap->name->text);
}

bool bg_entry_update(bergy_properties *parameters, const bg_pointer_swap *swap, size_t longest,
                     bg_arena *arena) {
    for (size_t i = 0; swap->base && i < swap->base->properties.count; i++) {
        bg_properties_remove(parameters, swap->base->properties.items[i].key);
    }
    const bergy_properties *properties = &swap->metadata->properties;
    for (const bg_property *item = properties->items; item && item < properties->items + properties->count;
         item++) {
        const bool fits = bg_entry_is_line(item->key, LONGEST_KEY) && strlen(item->value) <= longest &&
                          !strstr(item->value, BERGY_ESCAPED_ZERO);
        if (fits && !bg_properties_set(parameters, arena, item->key, item->value)) {
            return false;
        }
    }
    /* Last, so that no property can stand in for them. */
    return bg_properties_set(parameters, arena, TABLE_TYPE, ICEBERG) &&
           bg_properties_set(parameters, arena, BG_ENTRY_POINTER, swap->wanted) &&
           (!swap->expected || bg_properties_set(parameters, arena, PREVIOUS_POINTER, swap->expected));
}

bergy_status bg_entry_confirm_refusal(bg_session *session, const bg_pointer_swap *swap, bergy_status status,
                                      bergy_error *error) {
    if (status != BERGY_COMMIT_CONFLICT && status != BERGY_TABLE_EXISTS) {
        return status;
    }
    bergy_metadata *newest;
    bergy_error cause;
    const bergy_status looked = bg_session_load_metadata(session, swap->name, NULL, &newest, &cause);
    if (looked != BERGY_OK) {
        return looked == BERGY_NO_SUCH_TABLE ? status
                                             : BG_FAIL(error, BERGY_COMMIT_UNKNOWN, "%s", cause.message);
    }
    const bool has_landed =
        bg_text_equal(newest->file, swap->wanted) || bg_metadata_has_logged(newest, swap->wanted);
    bergy_metadata_free(newest);
    return has_landed ? BERGY_OK : status;
}

bergy_status bg_entry_check_levels(const bg_name *name, bergy_status status, bergy_error *error) {
    if (name->level_count != 1) {
        return BG_FAIL(error, status,
                       "'%s': this catalog's namespaces have exactly one level, as in shop.orders",
                       name->text);
    }
    /* Hive takes "@a#b" for a database of another catalog, and makes a folder of the name. */
    if (*name->levels[0] == '@' || strchr(name->levels[0], '/') || bg_text_equal(name->levels[0], "..")) {
        return BG_FAIL(error, status, "'%s' cannot be the name of a database", name->levels[0]);
    }
    return BERGY_OK;
}

bergy_status bg_entry_require_namespace(bg_session *session, const bg_name *name, bool makes_it,
                                        bergy_error *error) {
    if (makes_it) {
        BG_TRY(bg_entry_check_levels(name, BERGY_INVALID_ARGUMENT, error));
        return bg_session_make_namespace(session, name, error);
    }
    return session->catalog->kind->load_namespace(session, name, &(bergy_properties){0}, &session->arena,
                                                  error);
}

bergy_status bg_entry_add_name(bergy_names *names, const char *database, const char *table,
                               bergy_error *error) {
    bg_buffer name = {0};
    bg_append_name_level(&name, bg_bytes_of_text(database));
    if (table) {
        bg_append_name_level(&name, bg_bytes_of_text(table));
    }
    BG_TRY_ALLOC(bg_names_add_buffer(names, &name), error);
    return BERGY_OK;
}

bergy_status bg_entry_merge_namespace(bg_session *session, bergy_properties *properties,
                                      const bergy_properties *updates, const char *const *removals,
                                      size_t removal_count, bergy_error *error) {
    for (size_t i = 0; i < removal_count; i++) {
        bg_properties_remove(properties, removals[i]);
    }
    BG_TRY_ALLOC(bg_properties_set_all(properties, &session->arena, updates), error);
    return BERGY_OK;
}
