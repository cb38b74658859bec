#include "manifest/manifest_list.h"

#include "manifest/schemas.h"
#include "spec/table_properties.h"

#include <inttypes.h>

typedef struct list_reader {
    bg_avro_cursor *in;
    bg_arena *arena;
    bool is_out_of_memory;
} list_reader;

bool bg_manifest_list_add(bg_manifest_list *list, const bg_manifest *manifest, bg_arena *arena) {
    bg_manifest *items = bg_arena_grow(arena, list->items, list->count, sizeof *items);
    if (items) {
        items[list->count++] = *manifest;
        list->items = items;
    }
    return items != NULL;
}

bool bg_manifest_keep(bg_manifest *manifest, bg_arena *arena) {
    manifest->path = bg_arena_text(arena, manifest->path);
    bool is_kept = manifest->path && bg_arena_keep_bytes(arena, &manifest->key_metadata);
    if (!manifest->summaries) {
        return is_kept;
    }
    bg_field_summary *summaries =
        bg_arena_copy(arena, manifest->summaries, manifest->summary_count * sizeof *summaries);
    manifest->summaries = summaries;
    for (size_t i = 0; summaries && i < manifest->summary_count; i++) {
        is_kept = is_kept && bg_arena_keep_bytes(arena, &summaries[i].lower_bound) &&
                  bg_arena_keep_bytes(arena, &summaries[i].upper_bound);
    }
    return is_kept && summaries;
}

static bg_bytes read_kept_bytes(list_reader *reader, const bg_avro_node *node) {
    bg_bytes bytes = bg_avro_read_binary(reader->in, node);
    reader->is_out_of_memory |= !bg_arena_keep_bytes(reader->arena, &bytes);
    return bytes;
}

static void read_summary(list_reader *reader, const bg_avro_node *record, bg_field_summary *summary) {
    *summary = (bg_field_summary){.contains_null = true, .contains_nan = BG_ABSENT};
    if (!record || record->kind != BG_AVRO_RECORD) {
        bg_avro_fail(reader->in);
        return;
    }
    for (size_t i = 0; i < record->child_count; i++) {
        const bg_avro_node *node = &record->children[i];
        switch (node->field_id) {
        case SUMMARY_CONTAINS_NULL:
            summary->contains_null = bg_avro_read_integer(reader->in, node, true);
            break;
        case SUMMARY_CONTAINS_NAN:
            summary->contains_nan = bg_avro_read_integer(reader->in, node, BG_ABSENT);
            break;
        case SUMMARY_LOWER_BOUND:
            summary->lower_bound = read_kept_bytes(reader, node);
            break;
        case SUMMARY_UPPER_BOUND:
            summary->upper_bound = read_kept_bytes(reader, node);
            break;
        default:
            bg_avro_skip(reader->in, node);
            break;
        }
    }
}

static void read_summaries(list_reader *reader, const bg_avro_node *node, bg_manifest *manifest) {
    node = bg_avro_read_branch(reader->in, node);
    if (node && node->kind != BG_AVRO_ARRAY) {
        bg_avro_fail(reader->in);
    }

    bg_field_summary *summaries = NULL;
    manifest->summary_count = 0;
    for (size_t count; node && (count = bg_avro_read_block_count(reader->in)) > 0;) {
        for (; count > 0; count--) {
            summaries = bg_arena_grow(reader->arena, summaries, manifest->summary_count, sizeof *summaries);
            if (!summaries) {
                reader->is_out_of_memory = true;
                return;
            }
            read_summary(reader, bg_avro_read_branch(reader->in, node->children),
                         &summaries[manifest->summary_count++]);
        }
    }
    manifest->summaries = summaries;
}

static int64_t *find_number(bg_manifest *manifest, int32_t field_id) {
    switch (field_id) {
    case MANIFEST_LENGTH:
        return &manifest->length;
    case MANIFEST_SNAPSHOT_ID:
        return &manifest->snapshot_id;
    case MANIFEST_SEQUENCE_NUMBER:
        return &manifest->sequence_number;
    case MANIFEST_MIN_SEQUENCE_NUMBER:
        return &manifest->min_sequence_number;
    case MANIFEST_FIRST_ROW_ID:
        return &manifest->first_row_id;
    case MANIFEST_ADDED_FILES:
        return &manifest->file_counts[BG_ENTRY_ADDED];
    case MANIFEST_EXISTING_FILES:
        return &manifest->file_counts[BG_ENTRY_EXISTING];
    case MANIFEST_DELETED_FILES:
        return &manifest->file_counts[BG_ENTRY_DELETED];
    case MANIFEST_ADDED_ROWS:
        return &manifest->row_counts[BG_ENTRY_ADDED];
    case MANIFEST_EXISTING_ROWS:
        return &manifest->row_counts[BG_ENTRY_EXISTING];
    case MANIFEST_DELETED_ROWS:
        return &manifest->row_counts[BG_ENTRY_DELETED];
    default:
        return NULL;
    }
}

static void read_field(list_reader *reader, const bg_avro_node *node, bg_manifest *manifest) {
    int64_t *number = find_number(manifest, node->field_id);
    if (number) {
        *number = bg_avro_read_integer(reader->in, node, *number);
        return;
    }
    switch (node->field_id) {
    case MANIFEST_PATH:
        manifest->path = (const char *)read_kept_bytes(reader, node).data;
        break;
    case MANIFEST_SPEC_ID:
        manifest->spec_id = (int32_t)bg_avro_read_integer(reader->in, node, BG_ABSENT);
        break;
    case MANIFEST_CONTENT:
        manifest->holds_deletes = bg_avro_read_integer(reader->in, node, 0) != 0;
        break;
    case MANIFEST_PARTITIONS:
        read_summaries(reader, node, manifest);
        break;
    case MANIFEST_KEY_METADATA:
        manifest->key_metadata = read_kept_bytes(reader, node);
        break;
    default:
        bg_avro_skip(reader->in, node);
        break;
    }
}

static bg_manifest unknown_manifest(const char *path, const bg_snapshot *snapshot) {
    return (bg_manifest){.path = path,
                         .length = BG_SIZE_UNKNOWN,
                         .spec_id = BG_ABSENT,
                         .first_row_id = BG_ABSENT,
                         .snapshot_id = snapshot->id,
                         .file_counts = {BG_ABSENT, BG_ABSENT, BG_ABSENT},
                         .row_counts = {BG_ABSENT, BG_ABSENT, BG_ABSENT}};
}

static bergy_status read_records(bg_avro_reader *avro, const bg_snapshot *snapshot, bg_arena *arena,
                                 bg_manifest_list *list, bergy_error *error) {
    list_reader reader = {&avro->record, arena, false};
    for (;;) {
        bool has_record;
        BG_TRY(bg_avro_reader_next(avro, &has_record, error));
        if (!has_record) {
            return BERGY_OK;
        }

        bg_manifest manifest = unknown_manifest(NULL, snapshot);
        for (size_t i = 0; i < avro->schema.child_count; i++) {
            read_field(&reader, &avro->schema.children[i], &manifest);
        }
        BG_TRY_ALLOC(!reader.is_out_of_memory && bg_manifest_list_add(list, &manifest, arena), error);
        if (!manifest.path) {
            return BG_FAIL(error, BERGY_CORRUPT, "a manifest has no path");
        }
    }
}

static bergy_status read_file(const bg_storage *storage, const bg_snapshot *snapshot, bg_arena *arena,
                              bg_manifest_list *list, bergy_error *error) {
    bg_buffer content = {0};
    bg_avro_reader avro = {0};
    bergy_status status;
    BG_TRY_OR_DONE(bg_storage_read_file(storage, snapshot->manifest_list, BG_SIZE_UNKNOWN, &content, error));
    status = bg_avro_reader_open(&avro, bg_buffer_bytes(&content), error);
    if (status == BERGY_OK) {
        status = read_records(&avro, snapshot, arena, list, error);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "manifest list %s", snapshot->manifest_list);
    }
done:
    bg_avro_reader_release(&avro);
    bg_buffer_release(&content);
    return status;
}

static bergy_status count_entry(void *context, bg_entry_status status, const bergy_file *file,
                                bergy_error *error) {
    (void)error;
    bg_manifest *manifest = context;
    manifest->spec_id = file->spec->id;
    bg_manifest_count(manifest, status, file);
    return BERGY_OK;
}

static bergy_status complete_manifest(const bg_storage *storage, const bergy_metadata *table,
                                      bg_manifest *manifest, bergy_error *error) {
    if (manifest->length < 0) {
        BG_TRY(bg_storage_size(storage, manifest->path, &manifest->length, error));
    }

    bool is_complete = manifest->spec_id >= 0;
    for (size_t status = 0; status < BG_ENTRY_STATUS_COUNT; status++) {
        is_complete &= manifest->file_counts[status] >= 0 && manifest->row_counts[status] >= 0;
    }
    if (is_complete) {
        return BERGY_OK;
    }
    memset(manifest->file_counts, 0, sizeof manifest->file_counts);
    memset(manifest->row_counts, 0, sizeof manifest->row_counts);
    return bg_manifest_read(storage, table, manifest, &(bg_entry_visitor){count_entry, manifest}, error);
}

bergy_status bg_manifest_list_read(const bg_storage *storage, const bergy_metadata *table,
                                   const bg_snapshot *snapshot, bg_arena *arena, bg_manifest_list *list,
                                   bergy_error *error) {
    if (bergy_properties_get(&table->properties, BG_PROPERTY_ENCRYPTION_KEY) || snapshot->is_encrypted) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the table is encrypted, which is not supported");
    }
    const size_t first = list->count;
    if (snapshot->manifest_list) {
        BG_TRY(read_file(storage, snapshot, arena, list, error));
    }
    for (size_t i = 0; i < snapshot->manifest_count; i++) {
        const bg_manifest manifest = unknown_manifest(bg_arena_text(arena, snapshot->manifests[i]), snapshot);
        BG_TRY_ALLOC(manifest.path && bg_manifest_list_add(list, &manifest, arena), error);
    }
    for (size_t i = first; i < list->count; i++) {
        BG_TRY(complete_manifest(storage, table, &list->items[i], error));
    }

    /* A file that is cut after its header looks like an empty list. */
    const char *total = bergy_properties_get(&snapshot->summary, BG_SUMMARY_TOTAL_FILES);
    if (list->count == first && snapshot->manifest_list && total && strcmp(total, "0") != 0) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "manifest list %s is cut off: it is empty, but its snapshot has %s files",
                       snapshot->manifest_list, total);
    }
    return BERGY_OK;
}

static void write_summaries(bg_buffer *out, const bg_manifest *manifest) {
    if (!bg_avro_write_presence(out, manifest->summaries != NULL)) {
        return;
    }
    if (manifest->summary_count > 0) {
        bg_avro_write_long(out, (int64_t)manifest->summary_count);
    }
    for (size_t i = 0; i < manifest->summary_count; i++) {
        const bg_field_summary *summary = &manifest->summaries[i];
        bg_buffer_append_byte(out, summary->contains_null);
        if (bg_avro_write_presence(out, summary->contains_nan != BG_ABSENT)) {
            bg_buffer_append_byte(out, summary->contains_nan != 0);
        }
        bg_avro_write_optional_bytes(out, summary->lower_bound);
        bg_avro_write_optional_bytes(out, summary->upper_bound);
    }
    bg_avro_write_long(out, 0);
}

static void write_counts(bg_buffer *out, int version, const int64_t counts[BG_ENTRY_STATUS_COUNT]) {
    static const bg_entry_status order[] = {BG_ENTRY_ADDED, BG_ENTRY_EXISTING, BG_ENTRY_DELETED};
    for (size_t i = 0; i < BG_COUNT_OF(order); i++) {
        if (version == 1) {
            bg_avro_write_presence(out, true);
        }
        bg_avro_write_long(out, counts[order[i]]);
    }
}

static void write_manifest(bg_buffer *out, int version, const bg_manifest *manifest,
                           int64_t sequence_number) {
    bg_avro_write_bytes(out, bg_bytes_of_text(manifest->path));
    bg_avro_write_long(out, manifest->length);
    bg_avro_write_long(out, manifest->spec_id);
    if (version > 1) {
        bg_avro_write_long(out, manifest->holds_deletes);
        bg_avro_write_long(out, manifest->sequence_number < 0 ? sequence_number : manifest->sequence_number);
        bg_avro_write_long(out, manifest->min_sequence_number < 0 ? sequence_number
                                                                  : manifest->min_sequence_number);
    }
    bg_avro_write_long(out, manifest->snapshot_id);
    write_counts(out, version, manifest->file_counts);
    if (version == 1) {
        write_summaries(out, manifest);
    }
    write_counts(out, version, manifest->row_counts);
    if (version > 1) {
        write_summaries(out, manifest);
    }
    bg_avro_write_optional_bytes(out, manifest->key_metadata);
    if (version > 2 && bg_avro_write_presence(out, manifest->first_row_id >= 0)) {
        bg_avro_write_long(out, manifest->first_row_id);
    }
}

int64_t bg_manifest_list_assign_row_ids(bg_manifest_list *list, int64_t first) {
    int64_t next = first;
    for (size_t i = 0; i < list->count; i++) {
        bg_manifest *manifest = &list->items[i];
        if (!manifest->holds_deletes && manifest->first_row_id < 0) {
            manifest->first_row_id = next;
            next = bg_add_counts(next, bg_live_count(manifest->row_counts));
        }
    }
    return next - first;
}

bergy_status bg_manifest_list_write(const bg_storage *storage, const bergy_metadata *table,
                                    const bg_snapshot *snapshot, const bg_manifest_list *list,
                                    bergy_error *error) {
    bg_arena scratch = {0};
    const bg_property header[] = {
        {"snapshot-id", bg_arena_format(&scratch, "%" PRId64, snapshot->id)},
        {"parent-snapshot-id",
         snapshot->has_parent ? bg_arena_format(&scratch, "%" PRId64, snapshot->parent_id) : "null"},
        {HEADER_FORMAT_VERSION, bg_arena_format(&scratch, "%d", table->format_version)},
        /* Versions 2 and 3 each added one. */
        {"sequence-number", bg_arena_format(&scratch, "%" PRId64, snapshot->sequence_number)},
        {"first-row-id", bg_arena_format(&scratch, "%" PRId64, snapshot->first_row_id)},
    };
    const size_t header_count =
        BG_COUNT_OF(header) - (size_t)(BG_NEWEST_FORMAT_VERSION - table->format_version);

    bg_avro_writer avro = {0};
    bg_avro_compression compression;
    bergy_status status;
    BG_TRY_OR_DONE(bg_manifest_compression(&table->properties, &compression, error));
    BG_TRY_OR_DONE(bg_avro_writer_open(&avro, bg_manifest_list_schema(table->format_version, &scratch),
                                       header, header_count, compression, error));
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].holds_deletes) {
            BG_TRY_OR_DONE(bg_manifest_check_deletes_fit(table->format_version, false, error));
        }
        write_manifest(&avro.records, table->format_version, &list->items[i], snapshot->sequence_number);
        BG_TRY_OR_DONE(bg_avro_writer_end_record(&avro, error));
    }
    BG_TRY_OR_DONE(bg_avro_writer_flush(&avro, error));
    status = bg_storage_write_file(storage, snapshot->manifest_list, bg_buffer_bytes(&avro.file), error);
done:
    bg_avro_writer_release(&avro);
    bg_arena_release(&scratch);
    return status;
}
