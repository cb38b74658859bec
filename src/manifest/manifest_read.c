/* Entries are decoded one at a time into the same memory, by field id and in the file's own order. */
#include "manifest/manifest.h"

#include "base/cancel.h"
#include "base/pool.h"
#include "base/resources.h"
#include "base/text.h"
#include "manifest/schemas.h"

#include <inttypes.h>

#define MIN_PART_ENTRIES 2000

typedef struct entry_reader {
    const bg_manifest *manifest;
    const bg_entry_visitor *visitor;
    const bg_partition_spec *spec;
    bg_avro_reader avro;
    bg_avro_cursor *in;

    /* For each field of the file's partition record: its place in the tuple, or SIZE_MAX. */
    const bg_avro_node *partition_record;
    size_t *partition_places;
    bg_value *partition;
    uint8_t (*uuids)[BG_UUID_SIZE];

    bg_buffer path;
    bg_buffer referenced_path;
    bg_buffer split_offsets;
    bg_buffer equality_ids;
    bg_buffer metrics; /* bg_column_metrics, by rising field id */
    bergy_file file;
    bg_bytes format;
    int64_t status;
    int64_t next_row_id;
} entry_reader;

static bg_column_metrics empty_metrics(int32_t field_id) {
    return (bg_column_metrics){field_id, BG_ABSENT, BG_ABSENT, BG_ABSENT, BG_ABSENT};
}

/* NULL for a column that is not wanted. */
static bg_column_metrics *find_metrics(entry_reader *reader, int32_t field_id) {
    bg_column_metrics *columns = (bg_column_metrics *)reader->metrics.data;
    const size_t count = reader->metrics.size / sizeof *columns;
    const size_t place = bg_metrics_place(columns, count, field_id);
    if (place < count && columns[place].field_id == field_id) {
        return &columns[place];
    }
    if (!reader->visitor->wants_all_metrics || !bg_buffer_reserve(&reader->metrics, sizeof *columns)) {
        return NULL;
    }

    columns = (bg_column_metrics *)reader->metrics.data;
    memmove(&columns[place + 1], &columns[place], (count - place) * sizeof *columns);
    columns[place] = empty_metrics(field_id);
    reader->metrics.size += sizeof *columns;
    return &columns[place];
}

static bool is_pair_list(const bg_avro_node *node, bool holds_bounds) {
    const bg_avro_node *pair = node->kind == BG_AVRO_ARRAY ? node->children : NULL;
    return pair && pair->kind == BG_AVRO_RECORD && pair->child_count == 2 &&
           pair->children[0].kind == BG_AVRO_INT &&
           pair->children[1].kind == (holds_bounds ? BG_AVRO_BYTES : BG_AVRO_LONG);
}

BG_ALWAYS_INLINE void skip_pairs(bg_avro_cursor *in, size_t count, bool holds_bounds) {
    if (!holds_bounds) {
        bg_avro_skip_longs(in, 2 * count);
        return;
    }
    for (; count > 0; count--) {
        /* Mostly the key and the size take one byte each, and the size is not negative. */
        if (in->end - in->at > INT8_MAX && !((in->at[0] | in->at[1]) & 0x80) && !(in->at[1] & 1)) {
            in->at += 2 + in->at[1] / 2;
        } else {
            bg_avro_read_long(in);
            bg_avro_read_bytes(in);
        }
    }
}

/* `member` is the offset of the count or bound in bg_column_metrics. Most of a manifest is these maps. */
BG_ALWAYS_INLINE void read_metrics(entry_reader *reader, const bg_avro_node *node, size_t member,
                                   bool holds_bounds) {
    node = bg_avro_read_branch(reader->in, node);
    if (!node) {
        return;
    }
    if (!is_pair_list(node, holds_bounds)) {
        bg_avro_skip(reader->in, node);
        return;
    }

    size_t wanted = reader->visitor->wants_all_metrics ? SIZE_MAX : reader->visitor->field_id_count;
    bg_avro_cursor in = *reader->in;
    for (size_t count; (count = bg_avro_read_block_count(&in)) > 0;) {
        for (; count > 0 && wanted > 0; count--) {
            const int32_t field_id = (int32_t)bg_avro_read_long(&in);
            const int64_t number = bg_avro_read_long(&in);
            const bg_bytes bound = holds_bounds ? bg_avro_read_fixed(&in, (size_t)number) : (bg_bytes){0};
            uint8_t *column = (uint8_t *)find_metrics(reader, field_id);
            wanted -= column != NULL;
            if (column && holds_bounds) {
                memcpy(column + member, &bound, sizeof bound);
            } else if (column) {
                memcpy(column + member, &number, sizeof number);
            }
        }
        skip_pairs(&in, count, holds_bounds);
    }
    *reader->in = in;
}

/* Keeps the low `width` bytes of each. Some writers have longs where the spec has ints. */
static void read_integers(entry_reader *reader, const bg_avro_node *node, size_t width, bg_buffer *to) {
    node = bg_avro_read_branch(reader->in, node);
    if (node && node->kind != BG_AVRO_ARRAY) {
        bg_avro_fail(reader->in);
    }
    for (size_t count; node && (count = bg_avro_read_block_count(reader->in)) > 0;) {
        for (; count > 0; count--) {
            const int64_t integer = bg_avro_read_integer(reader->in, node->children, 0);
            bg_buffer_append(to, &integer, width);
        }
    }
}

static bool read_partition_value(entry_reader *reader, const bg_avro_node *node, size_t place) {
    const bg_type *type = reader->spec->fields[place].result_type;
    bg_value *value = &reader->partition[place];
    node = bg_avro_read_branch(reader->in, node);
    *value = (bg_value){.is_null = !node};
    if (!node) {
        return true;
    }

    if (!type) {
        const uint8_t *start = reader->in->at;
        bg_avro_skip(reader->in, node);
        value->bytes = bg_bytes_of(start, (size_t)(reader->in->at - start));
        return true;
    }
    if (bg_value_kind_of(type) == BG_KIND_INTEGER) {
        value->integer = bg_avro_read_integer(reader->in, node, 0);
        return true;
    }
    if (bg_type_is_floating(type)) {
        const size_t size = node->kind == BG_AVRO_FLOAT ? sizeof(float) : sizeof(double);
        return (node->kind == BG_AVRO_FLOAT || node->kind == BG_AVRO_DOUBLE) &&
               bg_value_from_bytes(type, bg_avro_read_fixed(reader->in, size), value);
    }

    const bg_bytes bytes = bg_avro_read_binary(reader->in, node);
    if (type->id == BG_UUID && bytes.size != BG_UUID_SIZE) {
        value->bytes = bg_bytes_of(reader->uuids[place], BG_UUID_SIZE);
        return bg_parse_uuid(bytes, reader->uuids[place]);
    }
    return bg_value_from_bytes(type, bytes, value) && (type->id != BG_FIXED || bytes.size == type->length);
}

static void read_partition(entry_reader *reader, const bg_avro_node *node) {
    node = bg_avro_read_branch(reader->in, node);
    if (node != reader->partition_record && (node || reader->spec->field_count > 0)) {
        bg_avro_fail(reader->in);
        return;
    }
    for (size_t i = 0; node && i < node->child_count; i++) {
        if (reader->partition_places[i] == SIZE_MAX) {
            bg_avro_skip(reader->in, &node->children[i]);
        } else if (!read_partition_value(reader, &node->children[i], reader->partition_places[i])) {
            bg_avro_fail(reader->in);
        }
    }
}

static void read_path(bg_avro_cursor *in, const bg_avro_node *node, bg_buffer *to) {
    const bg_bytes path = bg_avro_read_binary(in, node);
    if (path.size > 0) {
        bg_buffer_append(to, path.data, path.size);
        bg_buffer_append_byte(to, 0);
    }
}

static int64_t *find_number(entry_reader *reader, int32_t field_id) {
    bergy_file *file = &reader->file;
    switch (field_id) {
    case ENTRY_STATUS:
        return &reader->status;
    case ENTRY_SNAPSHOT_ID:
        return &file->snapshot_id;
    case ENTRY_SEQUENCE_NUMBER:
        return &file->sequence_number;
    case ENTRY_FILE_SEQUENCE_NUMBER:
        return &file->file_sequence_number;
    case FILE_RECORD_COUNT:
        return &file->record_count;
    case FILE_SIZE:
        return &file->file_size;
    case FILE_FIRST_ROW_ID:
        return &file->first_row_id;
    case FILE_CONTENT_OFFSET:
        return &file->content_offset;
    case FILE_CONTENT_SIZE:
        return &file->content_size;
    default:
        return NULL;
    }
}

static void read_record(entry_reader *reader, const bg_avro_node *record);

static void read_field(entry_reader *reader, const bg_avro_node *node) {
    bg_avro_cursor *in = reader->in;
    bergy_file *file = &reader->file;
    int64_t *number = find_number(reader, node->field_id);
    if (number) {
        *number = bg_avro_read_integer(in, node, *number);
        return;
    }
    switch (node->field_id) {
    case ENTRY_DATA_FILE:
        read_record(reader, bg_avro_read_branch(in, node));
        break;
    case FILE_CONTENT:
        file->content = (bg_content)bg_avro_read_integer(in, node, BG_CONTENT_DATA);
        break;
    case FILE_PATH:
        read_path(in, node, &reader->path);
        break;
    case FILE_FORMAT:
        reader->format = bg_avro_read_binary(in, node);
        break;
    case FILE_PARTITION:
        read_partition(reader, node);
        break;
    case FILE_COLUMN_SIZES:
        read_metrics(reader, node, offsetof(bg_column_metrics, column_size), false);
        break;
    case FILE_VALUE_COUNTS:
        read_metrics(reader, node, offsetof(bg_column_metrics, value_count), false);
        break;
    case FILE_NULL_COUNTS:
        read_metrics(reader, node, offsetof(bg_column_metrics, null_count), false);
        break;
    case FILE_NAN_COUNTS:
        read_metrics(reader, node, offsetof(bg_column_metrics, nan_count), false);
        break;
    case FILE_LOWER_BOUNDS:
        read_metrics(reader, node, offsetof(bg_column_metrics, lower_bound), true);
        break;
    case FILE_UPPER_BOUNDS:
        read_metrics(reader, node, offsetof(bg_column_metrics, upper_bound), true);
        break;
    case FILE_KEY_METADATA:
        file->key_metadata = bg_avro_read_binary(in, node);
        break;
    case FILE_SPLIT_OFFSETS:
        read_integers(reader, node, sizeof(int64_t), &reader->split_offsets);
        break;
    case FILE_EQUALITY_IDS:
        read_integers(reader, node, sizeof(int32_t), &reader->equality_ids);
        break;
    case FILE_REFERENCED_DATA_FILE:
        read_path(in, node, &reader->referenced_path);
        break;
    case FILE_SORT_ORDER_ID:
        file->sort_order_id = (int32_t)bg_avro_read_integer(in, node, BG_ABSENT);
        break;
    default:
        bg_avro_skip(in, node);
        break;
    }
}

static void read_record(entry_reader *reader, const bg_avro_node *record) {
    if (!record || record->kind != BG_AVRO_RECORD) {
        bg_avro_fail(reader->in);
        return;
    }
    for (size_t i = 0; i < record->child_count; i++) {
        read_field(reader, &record->children[i]);
    }
}

static void clear_entry(entry_reader *reader) {
    bg_column_metrics *columns = (bg_column_metrics *)reader->metrics.data;
    for (size_t i = 0; i < reader->metrics.size / sizeof *columns; i++) {
        columns[i] = empty_metrics(columns[i].field_id);
    }
    reader->path.size = reader->referenced_path.size = reader->split_offsets.size =
        reader->equality_ids.size = 0;
    reader->format = (bg_bytes){0};
    reader->status = BG_ABSENT;
    reader->file = (bergy_file){
        .spec = reader->spec,
        .partition = reader->partition,
        .record_count = BG_ABSENT,
        .file_size = BG_ABSENT,
        .sort_order_id = BG_ABSENT,
        .sequence_number = BG_ABSENT,
        .file_sequence_number = BG_ABSENT,
        .snapshot_id = reader->manifest->snapshot_id,
        .first_row_id = BG_ABSENT,
        .content_offset = BG_ABSENT,
        .content_size = BG_ABSENT,
    };
}

/* Only added entries inherit, but in a version 1 manifest all have the number 0. */
static void inherit_numbers(const bg_manifest *manifest, bg_entry_status status, bergy_file *file) {
    if (status == BG_ENTRY_ADDED || manifest->sequence_number == 0) {
        file->sequence_number = file->sequence_number < 0 ? manifest->sequence_number : file->sequence_number;
        file->file_sequence_number =
            file->file_sequence_number < 0 ? manifest->sequence_number : file->file_sequence_number;
    }
}

/* A manifest with no first row id is from before the table had row ids, so its files have none. */
static void inherit_row_id(entry_reader *reader) {
    bergy_file *file = &reader->file;
    if (reader->manifest->sequence_number == BG_ABSENT) {
        return; /* in no list yet, so its files have only the ids that they brought */
    }
    if (reader->next_row_id < 0 || file->content != BG_CONTENT_DATA) {
        file->first_row_id = BG_ABSENT;
    } else if (file->first_row_id < 0 && reader->status != BG_ENTRY_DELETED) {
        file->first_row_id = reader->next_row_id;
        reader->next_row_id = bg_add_counts(reader->next_row_id, file->record_count);
    }
}

static bergy_status complete_entry(entry_reader *reader, bergy_error *error) {
    bergy_file *file = &reader->file;
    BG_TRY_ALLOC(!reader->path.failed && !reader->referenced_path.failed && !reader->split_offsets.failed &&
                     !reader->equality_ids.failed && !reader->metrics.failed,
                 error);
    if (reader->in->failed || reader->status < 0 || reader->status > BG_ENTRY_DELETED ||
        reader->path.size == 0 || (unsigned)file->content > BG_CONTENT_EQUALITY_DELETES ||
        (file->content != BG_CONTENT_DATA) != reader->manifest->holds_deletes) {
        return BG_FAIL(error, BERGY_CORRUPT, "an entry is cut off or damaged");
    }

    file->path = (const char *)reader->path.data;
    file->split_offsets = (const int64_t *)reader->split_offsets.data;
    file->split_count = reader->split_offsets.size / sizeof(int64_t);
    file->metrics = (const bg_column_metrics *)reader->metrics.data;
    file->metric_count = reader->metrics.size / sizeof(bg_column_metrics);
    file->equality_ids = (const int32_t *)reader->equality_ids.data;
    file->equality_id_count = reader->equality_ids.size / sizeof(int32_t);
    file->referenced_data_file =
        reader->referenced_path.size ? (const char *)reader->referenced_path.data : NULL;
    inherit_numbers(reader->manifest, (bg_entry_status)reader->status, file);
    inherit_row_id(reader);

    for (file->format = BG_FORMAT_PARQUET;
         !bg_equal_ignoring_case(reader->format, bg_file_format_name(file->format));) {
        if (file->format++ == BG_FORMAT_PUFFIN) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "%s has the unknown format '%.*s'", file->path,
                           BG_SHOW(reader->format));
        }
    }
    return BERGY_OK;
}

static const bg_avro_node *find_record(const bg_avro_node *parent, int32_t field_id) {
    for (size_t i = 0; parent && i < parent->child_count; i++) {
        const bg_avro_node *field = bg_avro_without_null(&parent->children[i]);
        if (parent->children[i].field_id == field_id && field->kind == BG_AVRO_RECORD) {
            return field;
        }
    }
    return NULL;
}

/* Early writers numbered partition fields by position, or not at all. */
static size_t find_partition_field(const bg_avro_node *record, const bg_partition_spec *spec, size_t place) {
    const size_t count = record ? record->child_count : 0;
    for (size_t i = 0; i < count; i++) {
        if (record->children[i].field_id == spec->fields[place].field_id) {
            return i;
        }
    }
    return count == spec->field_count ? place : SIZE_MAX;
}

static bergy_status prepare_partition(entry_reader *reader, bergy_error *error) {
    const bg_partition_spec *spec = reader->spec;
    const bg_avro_node *record =
        find_record(find_record(&reader->avro.schema, ENTRY_DATA_FILE), FILE_PARTITION);
    const size_t count = record ? record->child_count : 0;
    reader->partition_record = record;
    reader->partition_places = BG_NEW(&reader->avro.arena, size_t, count);
    reader->partition = BG_NEW(&reader->avro.arena, bg_value, spec->field_count);
    reader->uuids = bg_arena_alloc(&reader->avro.arena, spec->field_count, BG_UUID_SIZE);
    BG_TRY_ALLOC(reader->partition_places && reader->partition && reader->uuids, error);
    memset(reader->partition_places, UINT8_MAX, count * sizeof(size_t));

    for (size_t place = 0; place < spec->field_count; place++) {
        reader->partition[place].is_null = true;
        if (spec->fields[place].transform.kind == BG_VOID || reader->visitor->skips_partitions) {
            continue;
        }
        const size_t index = find_partition_field(record, spec, place);
        if (index == SIZE_MAX && !spec->fields[place].result_type) {
            continue;
        }
        if (index == SIZE_MAX || reader->partition_places[index] != SIZE_MAX) {
            return BG_FAIL(error, BERGY_CORRUPT, "it lacks the partition field %s", spec->fields[place].name);
        }
        reader->partition_places[index] = place;
    }
    return BERGY_OK;
}

/* An Avro file that is cut between blocks looks whole. Lengths and counts are each wrong in some real
 * tables, so it takes both to tell. */
static bergy_status check_whole(const bg_manifest *manifest, size_t size, int64_t entries,
                                bergy_error *error) {
    const int64_t listed =
        bg_add_counts(bg_live_count(manifest->file_counts), manifest->file_counts[BG_ENTRY_DELETED]);
    if ((int64_t)size < manifest->length && entries < listed) {
        return BG_FAIL(error, BERGY_CORRUPT, "it is cut off: it has %" PRId64 " of its %" PRId64 " entries",
                       entries, listed);
    }
    return BERGY_OK;
}

typedef struct split_manifest {
    const bergy_metadata *table;
    const bg_manifest *manifest;
    bg_bytes content;
    const bg_entry_visitor *visitors;
    size_t part_count;
    _Atomic int64_t entry_count;
} split_manifest;

static bergy_status read_entries(entry_reader *reader, split_manifest *split, size_t part,
                                 bergy_error *error) {
    BG_TRY(bg_avro_reader_open(&reader->avro, split->content, error));
    BG_TRY(bg_avro_reader_keep_part(&reader->avro, part, split->part_count, error));
    reader->in = &reader->avro.record;
    int64_t spec_id = BG_MAX(reader->manifest->spec_id, 0);
    if (reader->manifest->spec_id == BG_ABSENT) {
        BG_TRY(bg_properties_get_int(&reader->avro.header, HEADER_SPEC_ID, 0, INT32_MAX, &spec_id, error));
    }
    reader->spec = bg_metadata_find_spec(split->table, (int32_t)spec_id);
    if (!reader->spec) {
        return BG_FAIL(error, BERGY_CORRUPT, "the table has no partition spec %d", (int)spec_id);
    }
    BG_TRY(prepare_partition(reader, error));

    const bg_entry_visitor *visitor = reader->visitor;
    for (size_t i = 0; i < visitor->field_id_count; i++) {
        const bg_column_metrics column = empty_metrics(visitor->field_ids[i]);
        bg_buffer_append(&reader->metrics, &column, sizeof column);
    }

    for (int64_t count = 0;; count++) {
        bool has_entry;
        BG_TRY(bg_avro_reader_next(&reader->avro, &has_entry, error));
        if (!has_entry) {
            split->entry_count += count;
            return BERGY_OK;
        }
        clear_entry(reader);
        read_record(reader, &reader->avro.schema);
        BG_TRY(complete_entry(reader, error));
        BG_TRY(visitor->visit(visitor->context, (bg_entry_status)reader->status, &reader->file, error));
    }
}

static bergy_status read_part(void *context, size_t part, bergy_error *error) {
    split_manifest *split = context;
    entry_reader reader = {.manifest = split->manifest,
                           .visitor = &split->visitors[part],
                           .next_row_id = split->manifest->first_row_id};
    const bergy_status status = read_entries(&reader, split, part, error);
    bg_avro_reader_release(&reader.avro);
    bg_buffer_release(&reader.path);
    bg_buffer_release(&reader.referenced_path);
    bg_buffer_release(&reader.equality_ids);
    bg_buffer_release(&reader.split_offsets);
    bg_buffer_release(&reader.metrics);
    return status;
}

static bergy_status read_parts(split_manifest *split, bergy_error *error) {
    BG_TRY(split->part_count == 1 ? read_part(split, 0, error)
                                  : bg_parallel_for(split->part_count, read_part, split, error));
    return check_whole(split->manifest, split->content.size, split->entry_count, error);
}

/* Row ids are inherited from one entry to the next, so a manifest that gives them out stays whole. */
size_t bg_manifest_part_count(const bg_manifest *manifest) {
    const int64_t most =
        manifest->first_row_id < 0 ? bg_live_count(manifest->file_counts) / MIN_PART_ENTRIES : 0;
    return most > 1 ? BG_MIN((size_t)most, bergy_runtime_threads()) : 1;
}

bergy_status bg_manifest_read_in_parts(const bg_storage *storage, const bergy_metadata *table,
                                       const bg_manifest *manifest, const bg_entry_visitor *visitors,
                                       size_t part_count, bergy_error *error) {
    if (manifest->key_metadata.size > 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "manifest %s is encrypted, which is not supported",
                       manifest->path);
    }
    BG_TRY(bg_cancel_check(error));

    bg_buffer content = {0};
    bergy_status status = bg_storage_read_file(storage, manifest->path, manifest->length, &content, error);
    if (status == BERGY_OK) {
        split_manifest split = {table, manifest, bg_buffer_bytes(&content), visitors, part_count};
        status = read_parts(&split, error);
        if (status != BERGY_OK) {
            bg_error_add_context(error, "manifest %s", manifest->path);
        }
    }
    bg_buffer_release(&content);
    return status;
}

bergy_status bg_manifest_read(const bg_storage *storage, const bergy_metadata *table,
                              const bg_manifest *manifest, const bg_entry_visitor *visitor,
                              bergy_error *error) {
    return bg_manifest_read_in_parts(storage, table, manifest, visitor, 1, error);
}
