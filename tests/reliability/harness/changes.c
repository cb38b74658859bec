#include "reliability/harness/changes.h"

#include "catalog/table.h"
#include "column/stream.h"
#include "reliability/harness/faults.h"

#include <inttypes.h>
#include <stdio.h>

#define FILTER_SIZE 64
#define ID_COLUMN .columns = (const char *[]){"id"}, .column_count = 1

static bool has_warned;

bergy_status change_run(warehouse *place, const change *asked) {
    has_warned = false;
    return asked->kind->run(place, asked);
}

bool warning_was_given(void) {
    return has_warned;
}

static size_t table_count_of(const change *asked) {
    return asked->kind->takes_both_tables ? TABLE_COUNT : 1;
}

static bergy_table *table_of(const warehouse *place, const change *asked, size_t index) {
    return place->tables[(asked->table + index) % TABLE_COUNT];
}

static bergy_status stage_write(bergy_transaction *transaction, const change *asked,
                                bergy_write_options options) {
    struct ArrowArrayStream rows;
    options.size = sizeof options;
    options.key_columns = (const char *[]){"id"};
    options.key_column_count = options.mode == BERGY_WRITE_UPSERT;
    BG_TRY(rows_stream(asked->rows, &rows, &test_error));
    return bergy_transaction_write(transaction, &rows, &options, NULL, &test_error);
}

static bergy_status stage_append(bergy_transaction *transaction, const change *asked) {
    return stage_write(transaction, asked, (bergy_write_options){0});
}

static bergy_status stage_upsert(bergy_transaction *transaction, const change *asked) {
    return stage_write(transaction, asked, (bergy_write_options){.mode = BERGY_WRITE_UPSERT});
}

static bergy_status stage_upsert_by_equality(bergy_transaction *transaction, const change *asked) {
    return stage_write(transaction, asked,
                       (bergy_write_options){.mode = BERGY_WRITE_UPSERT, .uses_equality_deletes = true});
}

static bergy_status stage_overwrite(bergy_transaction *transaction, const change *asked) {
    return stage_write(transaction, asked, (bergy_write_options){.mode = BERGY_WRITE_OVERWRITE_PARTITIONS});
}

static bergy_status parse_range(row_range range, bergy_filter **filter) {
    char text[FILTER_SIZE];
    (void)snprintf(text, sizeof text, "id >= %" PRId64 " AND id < %" PRId64, range.first,
                   range.first + range.count);
    return bergy_filter_parse(text, filter, &test_error);
}

static bergy_status stage_delete_or_update(bergy_transaction *transaction, const change *asked) {
    const bergy_assignment assignment = {
        sizeof assignment, "value", {BERGY_LITERAL_INTEGER, asked->rows.value}};
    bergy_filter *filter;
    BG_TRY(parse_range(asked->rows, &filter));
    const bergy_status status =
        asked->kind->effect == DELETES_ROWS
            ? bergy_transaction_delete(transaction, filter, NULL, NULL, &test_error)
            : bergy_transaction_update(transaction, &assignment, 1, filter, NULL, NULL, &test_error);
    bergy_filter_free(filter);
    return status;
}

static bergy_status stage_alteration(bergy_transaction *transaction, const change *asked) {
    (void)asked;
    const size_t size = sizeof(bergy_schema_change);
    const bergy_schema_change changes[] = {
        {size, BERGY_COLUMN_UNION_BY_NAME, .type = "struct<id long, at struct<x double, tags list<string>>>"},
        {size, BERGY_COLUMN_MOVE_FIRST, .column = "at.tags"},
    };
    const bergy_statistics_change statistics[] = {
        {sizeof(bergy_statistics_change),
         "{\"snapshot-id\":1,\"statistics-path\":\"1.stats\",\"file-size-in-bytes\":9,"
         "\"file-footer-size-in-bytes\":4,\"blob-metadata\":[]}"},
        {sizeof(bergy_statistics_change), NULL, 1}};
    bg_property mapping = {"schema.name-mapping.default", "[{\"field-id\": 1, \"names\": [\"id\"]}]"};
    BG_TRY(bergy_transaction_update_properties(transaction, &(bergy_properties){&mapping, 1}, NULL, 0,
                                               &test_error));
    BG_TRY(bergy_transaction_update_schema(transaction, changes, BG_COUNT_OF(changes), &test_error));
    BG_TRY(
        bergy_transaction_update_statistics(transaction, statistics, BG_COUNT_OF(statistics), &test_error));
    return bergy_transaction_update_sort_order(transaction, (const char *[]){"at.x desc"}, 1, &test_error);
}

/* The rows that it appends are gone again by the commit. */
static bergy_status stage_tag_and_roll_back(bergy_transaction *transaction, const change *asked) {
    const bergy_ref_change tag = {sizeof tag, .name = "past", .is_tag = true};
    const bergy_ref_change back = {sizeof back, BERGY_REF_ROLL_BACK, .target_ref = "past"};
    BG_TRY(bergy_transaction_update_ref(transaction, &tag, &test_error));
    BG_TRY(stage_append(transaction, asked));
    return bergy_transaction_update_ref(transaction, &back, &test_error);
}

static bergy_status commit_on(bergy_table *const *tables, const change *asked) {
    bergy_transaction *transactions[TABLE_COUNT] = {0};
    bergy_status status;
    for (size_t i = 0; i < table_count_of(asked); i++) {
        BG_TRY_OR_DONE(bergy_transaction_begin(tables[i], &transactions[i], &test_error));
        BG_TRY_OR_DONE(asked->kind->stage(transactions[i], asked));
    }
    status = bergy_transaction_commit_all(transactions, table_count_of(asked), &test_error);
done:
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_transaction_free(transactions[i]);
    }
    return status;
}

static bergy_status commit(warehouse *place, const change *asked) {
    return commit_on((bergy_table *[]){table_of(place, asked, 0), table_of(place, asked, 1)}, asked);
}

/* It begins on the version before the last, and so has to rebuild, and then loses its first swap too. */
static bergy_status commit_after_lost_race(warehouse *place, const change *asked) {
    const bergy_metadata *newest = table_of(place, asked, 0)->metadata;
    bergy_table *past = NULL;
    bergy_table *tables[TABLE_COUNT] = {0};
    bergy_status status;
    BG_TRY_OR_DONE(bergy_table_open(newest->metadata_log[newest->metadata_log_count - 1].file, NULL, &past,
                                    &test_error));
    BG_TRY_OR_DONE(bergy_catalog_load_table_at(place->catalog, TABLE_NAMES[asked->table], past->metadata,
                                               tables, &test_error));
    faults_lose_race(true);
    status = commit_on(tables, asked);
    faults_lose_race(false);
done:
    bergy_table_free(tables[0]);
    bergy_table_free(past);
    return status;
}

/* Manifests merge early, and the second table deletes its old metadata files. */
static bergy_status begin_creation(warehouse *place, const change *asked, bergy_transaction **transaction) {
    const table_layout *layout = place->layout;
    bg_property properties[] = {
        {"format-version", layout->version},
        {"write.delete.mode", layout->mode},
        {"write.update.mode", layout->mode},
        {"write.merge.mode", layout->mode},
        {"commit.manifest.min-count-to-merge", "4"},
        {"write.metadata.delete-after-commit.enabled", asked->table ? "true" : "false"},
        {"write.metadata.previous-versions-max", asked->table ? "1" : "20"}};
    const bergy_table_definition definition = {sizeof definition, .partition_by = (const char *[]){"region"},
                                               .partition_by_count = layout->is_partitioned,
                                               .properties =
                                                   &(bergy_properties){properties, BG_COUNT_OF(properties)}};
    struct ArrowArrayStream rows;
    BG_TRY(rows_stream(asked->rows, &rows, &test_error));
    const bergy_status status = bergy_transaction_begin_write(place->catalog, TABLE_NAMES[asked->table],
                                                              &rows, &definition, transaction, &test_error);
    bg_stream_release(&rows);
    return status;
}

static bergy_status create(warehouse *place, const change *asked) {
    bergy_transaction *transaction;
    bergy_status status;
    BG_TRY(begin_creation(place, asked, &transaction));
    BG_TRY_OR_DONE(stage_append(transaction, asked));
    status = bergy_transaction_commit(transaction, &test_error);
done:
    bergy_transaction_free(transaction);
    return status;
}

/* `audit` is to be freed on failure too. */
static bergy_status stage_in_audit(warehouse *place, const change *asked, size_t index, bergy_audit **audit) {
    bergy_table *table = table_of(place, asked, index);
    bergy_transaction *transaction;
    BG_TRY(table ? bergy_transaction_begin(table, &transaction, &test_error)
                 : begin_creation(place, asked, &transaction));
    const bergy_status status = bergy_audit_begin(transaction, NULL, audit, &test_error);
    if (status != BERGY_OK) {
        bergy_transaction_free(transaction);
        return status;
    }
    return asked->kind->stage(transaction, asked);
}

static bergy_status audit_with(warehouse *place, const change *asked, const bergy_check *const *checks,
                               size_t check_count) {
    bergy_publication publications[TABLE_COUNT] = {{sizeof(bergy_publication), NULL, checks, check_count},
                                                   {sizeof(bergy_publication), NULL, checks, check_count}};
    bergy_status status;
    for (size_t i = 0; i < table_count_of(asked); i++) {
        BG_TRY_OR_DONE(stage_in_audit(place, asked, i, &publications[i].audit));
    }
    status = bergy_audit_publish_all(publications, table_count_of(asked), NULL, &test_error);
done:
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_audit_free(publications[i].audit);
    }
    return status;
}

static bergy_status audit(warehouse *place, const change *asked) {
    const size_t size = sizeof(bergy_check);
    const bergy_check *const checks[] = {&(bergy_check){size, BERGY_CHECK_ROW_COUNT_WITHIN, .factor = 1e6},
                                         &(bergy_check){size, BERGY_CHECK_UNIQUE, ID_COLUMN}};
    return audit_with(place, asked, checks, asked->kind->takes_both_tables ? 1 : BG_COUNT_OF(checks));
}

/* It succeeds when the checks refuse the rows. */
static bergy_status audit_in_vain(warehouse *place, const change *asked) {
    bergy_filter *filter;
    BG_TRY(parse_range((row_range){1, 1}, &filter));
    const size_t size = sizeof(bergy_check);
    const bergy_check *const checks[] = {
        &(bergy_check){size, BERGY_CHECK_BETWEEN, ID_COLUMN, .upper = {BERGY_LITERAL_INTEGER, -1}},
        &(bergy_check){size, BERGY_CHECK_HOLDS, .filter = filter},
        &(bergy_check){size, BERGY_CHECK_SCHEMA, .schema = "struct<id: string>"}};
    const bergy_status status = audit_with(place, asked, checks, BG_COUNT_OF(checks));
    bergy_filter_free(filter);
    if (status == BERGY_OK) {
        return BG_FAIL(&test_error, BERGY_CHECK_FAILED, "the audit published rows that fail its checks");
    }
    has_warned = strstr(test_error.message, "left to sweep");
    return status == BERGY_CHECK_FAILED ? BERGY_OK : status;
}

static bergy_rewrite_options rewriting_all(void) {
    static bg_property all = {"rewrite-all", "true"};
    static const bergy_properties options = {&all, 1};
    return (bergy_rewrite_options){sizeof(bergy_rewrite_options), .options = &options};
}

static bergy_status compact(warehouse *place, const change *asked) {
    bergy_rewrite_options options = rewriting_all();
    options.sort_by = (const char *[]){"id desc"};
    options.sort_by_count = asked->kind == &SORT;
    return bergy_table_rewrite_data_files(table_of(place, asked, 0), &options, NULL, &test_error);
}

static bergy_status compact_deletes(warehouse *place, const change *asked) {
    const bergy_rewrite_options options = rewriting_all();
    return bergy_table_rewrite_position_deletes(table_of(place, asked, 0), &options, NULL, &test_error);
}

static bergy_status compact_manifests(warehouse *place, const change *asked) {
    return bergy_table_rewrite_manifests(table_of(place, asked, 0), NULL, NULL, &test_error);
}

typedef bergy_status cleanup(bergy_table *table, const bergy_cleanup_options *options,
                             bergy_maintenance_report *report, bergy_cleanup_details *details,
                             bergy_error *error);

static bergy_status clean_up(cleanup *run, bergy_table *table) {
    const bergy_cleanup_options options = {sizeof options, .has_older_than = true, .older_than_ms = INT64_MAX,
                                           .is_forced = true};
    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    bergy_cleanup_details details = BERGY_INIT(bergy_cleanup_details);
    BG_TRY(run(table, &options, &report, &details, &test_error));
    has_warned = report.files_failed > 0 && details.failure.status != BERGY_OK;
    bergy_names_free(details.names);
    return BERGY_OK;
}

static bergy_status expire(warehouse *place, const change *asked) {
    return clean_up(bergy_table_expire_snapshots, table_of(place, asked, 0));
}

static bergy_status sweep_branches(warehouse *place, const change *asked) {
    return clean_up(bergy_table_sweep_branches, table_of(place, asked, 0));
}

static bergy_status remove_orphans(warehouse *place, const change *asked) {
    return clean_up(bergy_table_remove_orphan_files, table_of(place, asked, 0));
}

/* As a writer that dies does. */
static bergy_status leave_orphan(warehouse *place, const change *asked) {
    const char *folder = table_of(place, asked, 0)->metadata->location;
    return bg_storage_write_file(bg_storage_local(), bg_arena_format(test_arena(), "%s/data/left", folder),
                                 bg_bytes_of_text("PAR1"), &test_error);
}

const change_kind CREATE = {"creation", create, PUTS_ROWS};
const change_kind APPEND = {"append", commit, PUTS_ROWS, stage_append};
const change_kind APPEND_AFTER_LOST_RACE = {"retried append", commit_after_lost_race, PUTS_ROWS,
                                            stage_append};
const change_kind UPSERT = {"upsert", commit, PUTS_ROWS, stage_upsert};
const change_kind UPSERT_BY_EQUALITY = {"equality upsert", commit, PUTS_ROWS, stage_upsert_by_equality};
const change_kind DELETE = {"delete", commit, DELETES_ROWS, stage_delete_or_update};
const change_kind UPDATE = {"update", commit, SETS_VALUES, stage_delete_or_update};
const change_kind OVERWRITE_PARTITIONS = {"overwrite", commit, REPLACES_REGIONS, stage_overwrite};
const change_kind UPSERT_BOTH = {"two-table upsert", commit, PUTS_ROWS, stage_upsert, true};
const change_kind AUDIT = {"audit", audit, PUTS_ROWS, stage_upsert};
const change_kind AUDIT_BOTH = {"two-table audit", audit, PUTS_ROWS, stage_append, true};
const change_kind AUDIT_OF_CREATION = {"audited creation", audit, PUTS_ROWS, stage_append};
const change_kind REFUSED_AUDIT = {"refused audit", audit_in_vain, KEEPS_ROWS, stage_append};
const change_kind ALTER_BOTH = {"two-table alteration", commit, KEEPS_ROWS, stage_alteration, true};
const change_kind TAG_AND_ROLL_BACK = {"tag and rollback", commit, KEEPS_ROWS, stage_tag_and_roll_back};
const change_kind COMPACT = {"compaction", compact};
const change_kind SORT = {"sorting compaction", compact};
const change_kind COMPACT_DELETES = {"compaction of deletes", compact_deletes};
const change_kind COMPACT_MANIFESTS = {"compaction of manifests", compact_manifests};
const change_kind EXPIRE = {"expiry", expire};
const change_kind SWEEP_BRANCHES = {"sweep of branches", sweep_branches};
const change_kind REMOVE_ORPHANS = {"orphan removal", remove_orphans};
const change_kind LEAVE_ORPHAN = {"orphan", leave_orphan};
