/* Finding repeated keys. They are sorted, which spills past the budget, so that equal ones are neighbours. */
#include "audit/subject.h"
#include "column/sort_key.h"
#include "column/sorter.h"
#include "column/take.h"
#include "scan/deletes/fields.h"
#include "spec/schema.h"
#include "spec/value.h"

/* Plain rows may come as one batch of any size, and the sorter wants small ones. */
#define MOST_PIECE_ROWS ((size_t)8192)
#define SORTED_BATCH_SIZE BG_MIB

typedef struct key_search {
    bg_key_maker maker;
    bg_check_run *run;
    const bg_type *columns; /* of the batches that are read */
    bg_type key;            /* a struct of the key's fields, under their dotted names */
    bg_sorter *sorter;

    bg_buffer last_key; /* of the last batch */
    bool was_repeat;
} key_search;

static bg_ordering ordering_of(const bg_type *type) {
    const bg_value_kind kind = bg_value_kind_of(type);
    if (kind == BG_KIND_REAL) {
        return BG_ORDERING_FLOAT;
    }
    return kind == BG_KIND_BYTES ? BG_ORDERING_BYTES : BG_ORDERING_SIGNED;
}

static bergy_status make_keys(const bg_key_maker *maker, const bg_column *batch, bg_column *keys,
                              bergy_error *error) {
    const bg_type *key = &((const key_search *)maker)->key;
    bg_key_part *parts = bg_calloc(key->field_count, sizeof *parts);
    BG_TRY_ALLOC(parts, error);
    for (size_t i = 0; i < key->field_count; i++) {
        parts[i] = (bg_key_part){&batch->children[i], ordering_of(key->fields[i].type)};
    }
    const bergy_status status = bg_sort_keys_make(parts, key->field_count, keys, error);
    bg_free(parts);
    return status;
}

static bergy_status bind_key(key_search *search) {
    bg_check_run *run = search->run;
    bergy_field *fields = BG_NEW(&run->arena, bergy_field, run->check.column_count);
    BG_TRY_ALLOC(fields, run->error);
    search->key = (bg_type){BG_STRUCT, .fields = fields};
    for (size_t i = 0; i < run->check.column_count; i++) {
        const char *name = run->check.columns[i];
        const bergy_field *field;
        BG_TRY(bg_schema_find(search->columns, name, false, &field, run->error));
        if (bg_type_is_nested(field->type) || bg_type_is_opaque(field->type) ||
            !bg_schema_is_in_structs(search->columns, field->id)) {
            return BG_FAIL(run->error, BERGY_INVALID_ARGUMENT,
                           "column '%s' must have a primitive type that compares, and lie in no list or map",
                           name);
        }
        if (!bg_type_find_field(&search->key, field->id)) {
            fields[search->key.field_count++] = (bergy_field){field->id, false, name, field->type};
        }
    }
    return BERGY_OK;
}

static bool is_all_null(const bg_column *keys, size_t row) {
    for (size_t i = 0; i < keys->child_count; i++) {
        if (bg_column_is_valid(&keys->children[i], row)) {
            return false;
        }
    }
    return true;
}

/* Copies the keys, so that the sorter holds on to nothing else of the batch. */
static bergy_status add_piece(const key_search *search, const bg_column *keys, size_t start) {
    uint32_t rows[MOST_PIECE_ROWS];
    size_t count = 0;
    for (size_t row = start; row < BG_MIN(start + MOST_PIECE_ROWS, keys->length); row++) {
        rows[count] = (uint32_t)row;
        count += !is_all_null(keys, row);
    }
    if (count == 0) {
        return BERGY_OK;
    }
    bg_column piece = {0};
    bergy_status status = bg_column_take(keys, rows, count, &piece, search->run->error);
    if (status == BERGY_OK) {
        status = bg_sorter_add(search->sorter, &piece, search->run->error);
    }
    bg_column_release(&piece);
    return status;
}

static bergy_status add_batch(void *context, const bg_column *batch) {
    const key_search *search = context;
    bergy_error *error = search->run->error;
    bg_column keys = {BG_LAYOUT_STRUCT, .length = batch->length};
    bergy_status status = bg_column_add_children(&keys, search->key.field_count, error);
    for (size_t i = 0; status == BERGY_OK && i < keys.child_count; i++) {
        status =
            bg_batch_view_field(search->columns, batch, search->key.fields[i].id, &keys.children[i], error);
    }
    for (size_t start = 0; status == BERGY_OK && start < keys.length; start += MOST_PIECE_ROWS) {
        status = add_piece(search, &keys, start);
    }
    bg_column_release(&keys);
    return status;
}

static bergy_status count_repeats(key_search *search, const bg_column *batch, const bg_column *keys) {
    bg_bytes last = bg_buffer_bytes(&search->last_key);
    for (size_t row = 0; row < keys->length; row++) {
        const bg_bytes key = bg_column_bytes_at(keys, row);
        const bool is_repeat = bg_bytes_equal(key, last);
        if (is_repeat && !search->was_repeat) {
            BG_TRY(bg_show_row(search->run, batch, row, &search->key));
        }
        search->run->finding->result.count += is_repeat;
        search->was_repeat = is_repeat;
        last = key;
    }
    search->last_key.size = 0;
    bg_buffer_append(&search->last_key, last.data, last.size);
    return bg_buffer_check(&search->last_key, search->run->error);
}

static bergy_status take_sorted(void *context, bg_column *batch, bergy_error *error) {
    key_search *search = context;
    bg_column keys = {0};
    bergy_status status = make_keys(&search->maker, batch, &keys, error);
    if (status == BERGY_OK) {
        status = count_repeats(search, batch, &keys);
    }
    bg_column_release(&keys);
    return status;
}

/* Consumes the rows. */
static bergy_status search_keys(bg_check_run *run, struct ArrowArrayStream *rows, const bg_type *columns) {
    key_search search = {{make_keys}, run, columns};
    /* The rest of the budget is the scan's. */
    const bg_sorter_options options = {&search.maker, bergy_runtime_memory_limit() / 2, run->monitor};
    bergy_status status;
    BG_TRY_OR_DONE(bind_key(&search));
    BG_TRY_OR_DONE(bg_sorter_create(options, &search.sorter, run->error));
    BG_TRY_OR_DONE(bg_subject_visit(run, rows, columns, add_batch, &search));
    BG_TRY_OR_DONE(bg_sorter_drain(search.sorter, SORTED_BATCH_SIZE, take_sorted, &search, run->error));
done:
    bg_stream_release(rows);
    bg_sorter_free(search.sorter);
    bg_buffer_release(&search.last_key);
    return status;
}

bergy_status bg_check_unique(bg_check_run *run) {
    if (!run->subject->table) {
        return search_keys(run, run->subject->rows, run->columns);
    }
    const bergy_scan_options options = {.columns = run->check.columns,
                                        .column_count = run->check.column_count};
    bergy_scan *scan;
    struct ArrowArrayStream rows;
    BG_TRY(bg_subject_scan(run, run->subject->staged, options, &scan));
    bergy_status status = bergy_scan_read(scan, &rows, run->error);
    if (status == BERGY_OK) {
        status = search_keys(run, &rows, bergy_scan_schema(scan)->type);
    }
    bergy_scan_free(scan);
    return status;
}
