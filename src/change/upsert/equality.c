/* An upsert that does not read the table. Its deletes are under an unpartitioned spec, so that they reach a
 * key's old row in any partition. */
#include "change/upsert/join.h"
#include "column/take.h"
#include "spec/arrow_schema.h"
#include "write/deletes.h"

/* Gives the table a spec with no fields, which does not become the current one. */
typedef struct spec_addition {
    bg_operation operation;
    int32_t id;
} spec_addition;

typedef struct blind_writer {
    bg_upsert_input *input;
    bg_arrow_field key_arrow;
    bg_writer *rows;
    bg_writer *keys;
} blind_writer;

static bergy_status add_empty_spec(bg_operation *operation, bergy_transaction *transaction,
                                   bergy_metadata *draft, bergy_error *error) {
    const int32_t id = ((spec_addition *)operation)->id;
    const bg_partition_spec *existing = bg_metadata_find_spec(draft, id);
    if (existing) {
        return existing->field_count == 0
                   ? BERGY_OK
                   : BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                             "another writer changed the partition spec of %s meanwhile",
                             transaction->table->name);
    }

    bg_partition_spec *specs = bg_arena_extend(&draft->arena, draft->specs, draft->spec_count, sizeof *specs);
    BG_TRY_ALLOC(specs, error);
    specs[draft->spec_count++].id = id;
    draft->spec = &specs[draft->spec - draft->specs];
    draft->specs = specs;
    return BERGY_OK;
}

static bergy_status find_empty_spec(bergy_transaction *transaction, const bg_partition_spec **spec,
                                    bergy_error *error) {
    int32_t free_id = 0;
    for (size_t i = 0; i < transaction->current->spec_count; i++) {
        *spec = &transaction->current->specs[i];
        if ((*spec)->field_count == 0) {
            return BERGY_OK;
        }
        free_id = BG_MAX(free_id, (*spec)->id + 1);
    }

    spec_addition *addition = BG_NEW(&transaction->arena, spec_addition, 1);
    BG_TRY_ALLOC(addition, error);
    *addition = (spec_addition){{add_empty_spec}, free_id};
    BG_TRY(bg_transaction_stage(transaction, &addition->operation, error));
    *spec = bg_metadata_find_spec(transaction->current, free_id);
    return BERGY_OK;
}

static bergy_status open_writers(blind_writer *writer) {
    bg_change *change = writer->input->change;
    const bg_type *key_columns = writer->input->key->projection;
    const bg_partition_spec *spec = NULL;
    BG_TRY(find_empty_spec(change->transaction, &spec, change->error));

    const bg_write_request for_rows = bg_change_write_request(change);
    bg_write_request for_keys;
    BG_TRY(bg_delete_file_request(&for_rows, key_columns, &change->arena, &for_keys, change->error));
    for_keys.spec = spec;
    BG_TRY(bg_struct_to_arrow(key_columns, &change->arena, &writer->key_arrow, change->error));
    BG_TRY(bg_writer_create(&for_rows, &writer->input->arrow, &writer->rows, change->error));
    return bg_writer_create(&for_keys, &writer->key_arrow, &writer->keys, change->error);
}

/* Fills a zeroed column with the fields of a struct that `part` has. */
static bergy_status project(const bg_type *whole, const bg_column *column, const bg_type *part,
                            bg_column *projected, bergy_error *error) {
    if (part->id != BG_STRUCT) {
        return bg_column_concatenate(&(bg_span){column, 0, column->length}, 1, projected, error);
    }
    *projected =
        (bg_column){BG_LAYOUT_STRUCT, .length = column->length, .null_count = column->null_count,
                    .validity = column->validity, .validity_block = bg_block_retain(column->validity_block)};
    BG_TRY(bg_column_add_children(projected, part->field_count, error));
    for (size_t i = 0; i < part->field_count; i++) {
        const bergy_field *field = bg_type_field_toward(whole, part->fields[i].id);
        BG_TRY(project(field->type, &column->children[field - whole->fields], part->fields[i].type,
                       &projected->children[i], error));
    }
    return BERGY_OK;
}

static bergy_status write_batch(const blind_writer *writer, const bg_block_batch *batch) {
    const bg_upsert_input *input = writer->input;
    bergy_error *error = input->change->error;
    bg_column rows = {0};
    bg_column keys = {0};
    bergy_status status = bg_block_batch_load(input, batch, &rows, error);
    if (status == BERGY_OK) {
        status = project(input->columns, &rows, input->key->projection, &keys, error);
    }
    status = bg_push_column(writer->keys, status, &keys, error);
    return bg_push_column(writer->rows, status, &rows, error);
}

static bergy_status finish_deletes(const blind_writer *writer) {
    bg_change *change = writer->input->change;
    const bg_type *key = &writer->input->key->flat;
    int32_t *ids = BG_NEW(&change->arena, int32_t, key->field_count);
    BG_TRY_ALLOC(ids, change->error);
    for (size_t i = 0; i < key->field_count; i++) {
        ids[i] = key->fields[i].id;
    }

    bg_written_files written;
    BG_TRY(bg_writer_finish(writer->keys, &change->arena, &written, change->error));
    for (size_t i = 0; i < written.count; i++) {
        written.files[i].content = BG_CONTENT_EQUALITY_DELETES;
        written.files[i].equality_ids = ids;
        written.files[i].equality_id_count = key->field_count;
    }
    return bg_change_own_files(change, written);
}

static bergy_status write_all(blind_writer *writer) {
    bg_upsert_input *input = writer->input;
    bg_change *change = input->change;
    while (!input->is_last) {
        BG_TRY(bg_upsert_input_next(input, 0));
        BG_TRY(!writer->keys && input->row_count > 0 ? open_writers(writer) : BERGY_OK);
        for (size_t i = 0; i < bg_block_batch_count(input); i++) {
            BG_TRY(write_batch(writer, bg_block_batch_at(input, i)));
        }
    }
    if (!writer->keys) {
        return BERGY_OK;
    }

    bg_written_files written;
    BG_TRY(bg_writer_finish(writer->rows, &change->arena, &written, change->error));
    BG_TRY(bg_change_own_files(change, written));
    BG_TRY(finish_deletes(writer));
    change->result.rows_inserted = input->rows_done;
    return bg_change_stage(change);
}

bergy_status bg_upsert_by_equality_deletes(bg_upsert_input *input) {
    blind_writer writer = {input};
    const bergy_status status = write_all(&writer);
    bg_writer_free(writer.rows);
    bg_writer_free(writer.keys);
    return status;
}
