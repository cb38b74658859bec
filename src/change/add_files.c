/* Adopted files are never tracked by the transaction, so no failure deletes them. */
#include "change/change.h"

#include "base/resources.h"
#include "change/adopt/adoption.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_update.h"
#include "spec/table_properties.h"
#include "storage/location.h"
#include "write/partitioner.h"

#include <limits.h>
#include <stdlib.h>

/* Between two reports of progress. */
#define FILES_PER_ROUND 256

typedef struct named_file {
    const char *location;
    const char *identity; /* the same for every spelling */
} named_file;

/* Other engines take a location as it stands, so one with detours gets its real path. */
static bergy_status name_file(const char *given, bg_arena *arena, named_file *file, bergy_error *error) {
    if (!given || !*given) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a file's location is empty");
    }
    BG_TRY(bg_location_absolute(given, arena, &file->location, error));
    file->identity = file->location;

    /* Opening the file will say why it has no real path. */
    const char *path = bg_location_local_path(file->location);
    char real[PATH_MAX];
    if (!path || !realpath(path, real)) {
        return BERGY_OK;
    }
    file->identity = bg_arena_text(arena, real);
    if (strstr(path, "//") || strstr(path, "/./") || strstr(path, "/../")) {
        file->location = bg_arena_format(arena, "%.*s%s", (int)(path - file->location), file->location, real);
    }
    BG_TRY_ALLOC(file->identity && file->location, error);
    return BERGY_OK;
}

static int compare_identities(const void *a, const void *b) {
    return strcmp(((const named_file *)a)->identity, ((const named_file *)b)->identity);
}

/* Gives each file its path. */
static bergy_status name_files(const char *const *locations, bg_written_files files, bg_arena *arena,
                               bergy_error *error) {
    named_file *named = BG_NEW(arena, named_file, files.count);
    BG_TRY_ALLOC(named, error);
    for (size_t i = 0; i < files.count; i++) {
        BG_TRY(name_file(locations[i], arena, &named[i], error));
        files.files[i].path = named[i].location;
    }

    qsort(named, files.count, sizeof *named, compare_identities);
    for (size_t i = 1; i < files.count; i++) {
        if (compare_identities(&named[i - 1], &named[i]) == 0) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "file paths must be unique, but %s is named twice",
                           named[i].identity);
        }
    }
    return BERGY_OK;
}

typedef struct mapping_update {
    bg_operation operation;
    /* What the files were checked against. */
    const char *mapping;
    int32_t schema_id;
} mapping_update;

static bergy_status apply_mapping(bg_operation *operation, bergy_transaction *transaction,
                                  bergy_metadata *draft, bergy_error *error) {
    const mapping_update *update = (mapping_update *)operation;
    const char *mapping = bergy_properties_get(&draft->properties, BG_PROPERTY_NAME_MAPPING);
    if (draft->schema->id != update->schema_id || (mapping && strcmp(mapping, update->mapping) != 0)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer changed the schema or name mapping of %s meanwhile",
                       transaction->table->name);
    }

    bg_property property = {BG_PROPERTY_NAME_MAPPING, update->mapping};
    return mapping ? BERGY_OK
                   : bg_metadata_update_properties(draft, &(bergy_properties){&property, 1}, NULL, 0, error);
}

static bergy_status stage_mapping(bg_change *change, const bg_name_mapping **parsed) {
    bergy_transaction *transaction = change->transaction;
    const bergy_metadata *table = transaction->current;
    const char *own = bergy_properties_get(&table->properties, BG_PROPERTY_NAME_MAPPING);
    const char *mapping = own ? bg_arena_text(&transaction->arena, own)
                              : bg_name_mapping_of_schema(table->schema->root.type, &transaction->arena);
    mapping_update *update = BG_NEW(&transaction->arena, mapping_update, 1);
    BG_TRY_ALLOC(mapping && update, change->error);

    *update = (mapping_update){{apply_mapping}, mapping, table->schema->id};
    BG_TRY(bg_name_mapping_parse(mapping, &change->arena, parsed, change->error));
    return bg_transaction_stage(transaction, &update->operation, change->error);
}

static bergy_status set_up(bg_change *change, bg_adopter *adopter) {
    BG_TRY(stage_mapping(change, &adopter->name_mapping));
    adopter->table = change->transaction->current;
    const bg_write_request request = bg_change_write_request(change);
    BG_TRY(bg_partition_spec_check_writable(request.spec, change->error));
    for (size_t i = 0; i < request.spec->field_count; i++) {
        if (request.spec->fields[i].transform.kind != BG_VOID) {
            BG_TRY(bg_check_partition_source(request.schema, &request.spec->fields[i], change->error));
        }
    }
    BG_TRY(bg_write_settings_init_columns(&adopter->settings, &request, &change->arena, change->error));
    return bg_struct_to_arrow(request.schema, &change->arena, &adopter->output, change->error);
}

typedef struct file_round {
    const bg_adopter *adopter;
    bergy_file *files;
    bg_arena arenas[FILES_PER_ROUND];
} file_round;

static bergy_status adopt_one(void *context, size_t index, bergy_error *error) {
    file_round *round = context;
    return bg_adopt_file(round->adopter, &round->arenas[index], &round->files[index], error);
}

static bergy_status adopt_round(bg_change *change, const bg_adopter *adopter, bg_written_files files) {
    file_round round = {adopter, files.files};
    bergy_status status = bg_parallel_for(files.count, adopt_one, &round, change->error);
    for (size_t i = 0; i < files.count; i++) {
        if (status == BERGY_OK && !bg_file_keep(&files.files[i], &change->arena)) {
            status = BG_FAIL_MEMORY(change->error);
        }
        change->result.rows_inserted =
            bg_add_counts(change->result.rows_inserted, files.files[i].record_count);
        bg_arena_release(&round.arenas[i]);
    }
    BG_TRY(status);
    return bg_monitor_report(&change->options.monitor, change->result.rows_inserted, -1, change->error);
}

static bergy_status add_files(bg_change *change, const char *const *locations, size_t count) {
    const bg_written_files files = {BG_NEW(&change->arena, bergy_file, count), count};
    BG_TRY_ALLOC(files.files, change->error);
    BG_TRY(name_files(locations, files, &change->arena, change->error));

    bg_adopter adopter = {0};
    BG_TRY(set_up(change, &adopter));
    for (size_t at = 0; at < count; at += FILES_PER_ROUND) {
        const bg_written_files some = {files.files + at, BG_MIN(count - at, (size_t)FILES_PER_ROUND)};
        BG_TRY(adopt_round(change, &adopter, some));
    }
    BG_TRY(bg_change_add_files(change, files));
    return bg_change_stage(change);
}

bergy_status bergy_transaction_add_files(bergy_transaction *transaction, const char *const *locations,
                                         size_t count, bool allows_duplicates,
                                         const bergy_write_options *options, bergy_write_result *result,
                                         bergy_error *error) {
    bg_change change;
    bergy_status status = bg_change_begin(&change, transaction, options, error);
    change.snapshot.refuses_duplicates = !allows_duplicates;
    if (status == BERGY_OK) {
        status = add_files(&change, locations, count);
    }
    return bg_change_end(&change, status, "add files to", result);
}
