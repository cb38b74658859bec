#include "spec/metadata_columns.h"

#include <stdlib.h>

#define ROW_ID_NAME "_row_id"
#define LAST_UPDATED_NAME "_last_updated_sequence_number"
#define PARTITION_ID_LIMIT (BG_ID_FIRST_PARTITION_VALUE / 2)

static int compare_ids(const void *a, const void *b) {
    return BG_COMPARE(((const bergy_field *)a)->id, ((const bergy_field *)b)->id);
}

static bool has_name(const bg_type *type, const char *name) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The newest spec names a field. In version 1 a dropped field turns void, and its type is the old one's. */
static bool add_partition_field(bg_type *unified, const bg_partition_field *field, int32_t id_offset,
                                bg_arena *arena) {
    const int64_t key = bg_partition_field_key(field);
    if (!field->result_type || key < 0 || key >= PARTITION_ID_LIMIT) {
        return true;
    }
    bergy_field *known = (bergy_field *)bg_type_find_field(unified, (int32_t)key + id_offset);
    if (known) {
        known->type = field->transform.kind == BG_VOID ? known->type : field->result_type;
        return true;
    }

    const char *name = has_name(unified, field->name)
                           ? bg_arena_format(arena, "%s_%d", field->name, field->field_id)
                           : field->name;
    bergy_field *fields = bg_arena_grow(arena, (void *)unified->fields, unified->field_count, sizeof *fields);
    if (!name || !fields) {
        return false;
    }
    fields[unified->field_count++] = (bergy_field){(int32_t)key + id_offset, false, name, field->result_type};
    unified->fields = fields;
    return true;
}

bergy_status bg_unified_partition_type(const bergy_metadata *table, int32_t id_offset, bg_arena *arena,
                                       const bg_type **type, bergy_error *error) {
    bg_type *unified = BG_NEW(arena, bg_type, 1);
    BG_TRY_ALLOC(unified, error);
    unified->id = BG_STRUCT;
    for (size_t i = table->spec_count; i > 0; i--) {
        const bg_partition_spec *spec = &table->specs[i - 1];
        for (size_t at = 0; at < spec->field_count; at++) {
            BG_TRY_ALLOC(add_partition_field(unified, &spec->fields[at], id_offset, arena), error);
        }
    }
    if (unified->fields) {
        qsort((void *)unified->fields, unified->field_count, sizeof *unified->fields, compare_ids);
    }
    *type = unified;
    return BERGY_OK;
}

bergy_status bg_add_metadata_columns(const bergy_metadata *table, const bg_type *columns, bg_arena *arena,
                                     const bg_type **extended, bergy_error *error) {
    const bg_type *partition;
    BG_TRY(bg_unified_partition_type(table, BG_ID_FIRST_PARTITION_VALUE, arena, &partition, error));
    const bergy_field extras[] = {
        {BG_ID_FILE, true, "_file", bg_type_of(BG_STRING)},
        {BG_ID_POSITION, true, "_pos", bg_type_of(BG_LONG)},
        {BG_ID_SPEC, true, "_spec_id", bg_type_of(BG_INT)},
        {BG_ID_PARTITION, false, "_partition", partition},
        {BG_ID_ROW_ID, false, ROW_ID_NAME, bg_type_of(BG_LONG)},
        {BG_ID_LAST_UPDATED, false, LAST_UPDATED_NAME, bg_type_of(BG_LONG)},
    };

    bg_type *all = bg_arena_copy(arena, columns, sizeof *columns);
    bergy_field *fields = BG_NEW(arena, bergy_field, columns->field_count + BG_COUNT_OF(extras));
    BG_TRY_ALLOC(all && fields, error);
    for (size_t i = 0; i < columns->field_count; i++) {
        fields[i] = columns->fields[i];
    }
    for (size_t i = 0; i < BG_COUNT_OF(extras); i++) {
        if (!has_name(columns, extras[i].name)) {
            fields[all->field_count++] = extras[i];
        }
    }
    all->fields = fields;
    *extended = all;
    return BERGY_OK;
}

static const bg_type *with_long_column(const bg_type *columns, int32_t id, const char *name,
                                       bg_arena *arena) {
    while (name && has_name(columns, name)) {
        name = bg_arena_format(arena, "%s_", name);
    }
    bergy_field *fields = bg_arena_extend(arena, columns->fields, columns->field_count, sizeof *fields);
    if (!name || !fields) {
        return NULL;
    }
    fields[columns->field_count] = (bergy_field){id, false, name, bg_type_of(BG_LONG)};
    const bg_type extended = {BG_STRUCT, .fields = fields, .field_count = columns->field_count + 1};
    return bg_arena_copy(arena, &extended, sizeof extended);
}

bergy_status bg_add_lineage_columns(const bg_type *columns, bg_arena *arena, const bg_type **extended,
                                    bergy_error *error) {
    columns = with_long_column(columns, BG_ID_ROW_ID, ROW_ID_NAME, arena);
    *extended = columns ? with_long_column(columns, BG_ID_LAST_UPDATED, LAST_UPDATED_NAME, arena) : NULL;
    BG_TRY_ALLOC(*extended, error);
    return BERGY_OK;
}

bergy_status bg_add_change_columns(const bg_type *columns, bg_arena *arena, const bg_type **extended,
                                   bergy_error *error) {
    const bergy_field extras[] = {
        {BG_ID_CHANGE_TYPE, true, "_change_type", bg_type_of(BG_STRING)},
        {BG_ID_CHANGE_ORDINAL, true, "_change_ordinal", bg_type_of(BG_INT)},
        {BG_ID_COMMIT_SNAPSHOT, true, "_commit_snapshot_id", bg_type_of(BG_LONG)},
    };
    bg_type *all = BG_NEW(arena, bg_type, 1);
    bergy_field *fields = BG_NEW(arena, bergy_field, columns->field_count + BG_COUNT_OF(extras));
    BG_TRY_ALLOC(all && fields, error);
    *all = (bg_type){BG_STRUCT, .fields = fields};
    for (size_t i = 0; i < columns->field_count; i++) {
        fields[all->field_count] = columns->fields[i];
        all->field_count += !bg_is_change_id(columns->fields[i].id);
    }
    for (size_t i = 0; i < BG_COUNT_OF(extras); i++) {
        if (has_name(all, extras[i].name)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "a column is named %s, as one that changes add is; rename it", extras[i].name);
        }
        fields[all->field_count++] = extras[i];
    }
    *extended = all;
    return BERGY_OK;
}

bool bg_file_constant_column(const bergy_file *file, int32_t id, const bg_type *type, bg_value *value) {
    if (id == BG_ID_FILE) {
        *value = (bg_value){.bytes = bg_bytes_of_text(file->path)};
    } else if (id == BG_ID_SPEC) {
        *value = (bg_value){.integer = file->spec->id};
    } else if (id == BG_ID_PARTITION) {
        /* As in Java, a table that never had a partition field gives null. */
        *value = (bg_value){.is_null = type->field_count == 0};
    } else if (bg_is_metadata_id(id) && id - BG_ID_FIRST_PARTITION_VALUE < PARTITION_ID_LIMIT) {
        *value = bg_file_partition_value(file, id - BG_ID_FIRST_PARTITION_VALUE);
    } else {
        return false;
    }
    return true;
}
