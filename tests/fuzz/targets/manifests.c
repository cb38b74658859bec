/* Manifests and manifest lists. The input is a byte that chooses the deed, one that says which of the two
 * comes last, a filter, the table's metadata, and the two files. Every manifest of the list is that one. */
#include "catalog/table.h"
#include "fuzz/harness/files.h"
#include "fuzz/harness/rows.h"
#include "manifest/manifest_list.h"

#define METADATA_FILE "/fuzz/table/metadata/v1.metadata.json"
#define NEW_MANIFEST "/fuzz/table/metadata/new.avro"
#define NEW_LIST "/fuzz/table/metadata/new-list.avro"

static bool open_part(void *context, const bergy_scan_part *part) {
    bergy_scan *scan = NULL;
    (void)context;
    fuzz_accepts(bergy_task_open_scan(part->task, NULL, &scan, &fuzz_error));
    bergy_scan_free(scan);
    return true;
}

static void plan(bergy_table *table, const bergy_scan_options *options) {
    bergy_scan *scan;
    if (fuzz_accepts(bergy_scan_create(table, options, &scan, &fuzz_error))) {
        bergy_plan_summary summary = {sizeof summary};
        if (fuzz_accepts(bergy_scan_explain(scan, &summary, &fuzz_error))) {
            fuzz_touch_text(summary.remedy);
            FUZZ_REQUIRE_OK(bergy_scan_split(scan, 2, open_part, NULL, &fuzz_error));
        }
        bergy_scan_free(scan);
    }
}

static bergy_status carry_entry(void *writer, bg_entry_status status, const bergy_file *file,
                                bergy_error *error) {
    return bg_manifest_writer_add(writer, status, file, error);
}

static bergy_status count_entry(void *manifest, bg_entry_status status, const bergy_file *file,
                                bergy_error *error) {
    (void)error;
    bg_manifest_count(manifest, status, file);
    return BERGY_OK;
}

/* As a commit does that merges manifests. What was written must be read back. */
static void write_again(const bergy_metadata *table, const bg_manifest *old) {
    const bg_storage *storage = bg_storage_local();
    const bg_partition_spec *spec = bg_metadata_find_spec(table, old->spec_id);
    bg_manifest_writer writer;
    if (!spec) {
        return;
    }
    if (fuzz_accepts(bg_manifest_writer_open(&writer, table, spec, old->holds_deletes, 1, fuzz_arena(),
                                             &fuzz_error)) &&
        fuzz_accepts(bg_manifest_read(storage, table, old, &(bg_entry_visitor){carry_entry, &writer, true},
                                      &fuzz_error))) {
        FUZZ_REQUIRE_OK(bg_manifest_writer_finish(&writer, storage, NEW_MANIFEST, &fuzz_error));
        bg_manifest counted = {0};
        writer.manifest.sequence_number = 1;
        FUZZ_REQUIRE_OK(bg_manifest_read(storage, table, &writer.manifest,
                                         &(bg_entry_visitor){count_entry, &counted, true}, &fuzz_error));
        FUZZ_REQUIRE(memcmp(counted.row_counts, writer.manifest.row_counts, sizeof counted.row_counts) == 0);
    }
    bg_manifest_writer_release(&writer);
}

static void carry_over(const bergy_metadata *table) {
    const bg_snapshot *head = bg_metadata_head(table, BG_MAIN_BRANCH);
    bg_manifest_list list = {0};
    if (head &&
        fuzz_accepts(
            bg_manifest_list_read(bg_storage_local(), table, head, fuzz_arena(), &list, &fuzz_error)) &&
        list.count > 0) {
        write_again(table, list.items);
        bg_snapshot next = *head;
        next.manifest_list = NEW_LIST;
        bg_manifest_list_assign_row_ids(&list, table->next_row_id);
        fuzz_accepts(bg_manifest_list_write(bg_storage_local(), table, &next, &list, &fuzz_error));
    }
}

static void use_table(bergy_table *table, unsigned deed, const bergy_filter *filter) {
    static const char *const KINDS[] = {"entries", "manifests", "partitions"};
    const size_t choice = deed % (BG_COUNT_OF(KINDS) + 4);
    struct ArrowArrayStream rows;
    if (choice == 0) {
        carry_over(table->metadata);
    } else if (choice < 3) {
        plan(table,
             &(bergy_scan_options){sizeof(bergy_scan_options), filter, .keep_statistics = choice == 2});
    } else if (choice == BG_COUNT_OF(KINDS) + 3) {
        fuzz_accepts(bergy_table_verify(table, NULL, NULL, &fuzz_error));
    } else if (fuzz_accepts(bergy_table_inspect(table, KINDS[choice - 3], NULL, &rows, &fuzz_error))) {
        fuzz_accepts(fuzz_print_stream(&rows, BERGY_TEXT_JSON_LINES));
    }
}

void fuzz_manifests(bg_bytes input) {
    const unsigned deed = fuzz_take_byte(&input);
    const bool is_list_last = fuzz_take_byte(&input) % 2;
    const char *filter_text = fuzz_take_text(&input);
    const bg_bytes metadata = fuzz_take_part(&input);
    const bg_bytes first = fuzz_take_part(&input);
    const bg_bytes last = fuzz_take_rest(&input);
    fuzz_put_file("", is_list_last ? first : last);
    fuzz_put_file("snap-", is_list_last ? last : first);
    fuzz_put_file(METADATA_FILE, metadata);

    bergy_filter *filter = NULL;
    bergy_table *table;
    fuzz_accepts(bergy_filter_parse(filter_text, &filter, &fuzz_error));
    if (fuzz_accepts(bergy_table_open(METADATA_FILE, NULL, &table, &fuzz_error))) {
        use_table(table, deed, filter);
        bergy_table_free(table);
    }
    bergy_filter_free(filter);
}
