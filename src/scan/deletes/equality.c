#include "scan/deletes/equality.h"

#include "scan/deletes/fields.h"
#include "scan/deletes/rows.h"
#include "spec/arrow_schema.h"

static bg_equality_set *find_set(bg_equality_set *sets, const bergy_file *file) {
    for (; sets; sets = sets->next) {
        if (sets->model->equality_id_count == file->equality_id_count &&
            memcmp(sets->model->equality_ids, file->equality_ids,
                   file->equality_id_count * sizeof(int32_t)) == 0) {
            break;
        }
    }
    return sets;
}

static bergy_status find_key_columns(const bg_read_request *request, bg_equality_set *set,
                                     bergy_error *error) {
    const size_t count = set->model->equality_id_count;
    set->key_type = (bg_arrow_field){.type = BG_ARROW_STRUCT,
                                     .children = BG_NEW(&set->arena, bg_arrow_field, count),
                                     .child_count = count};
    BG_TRY_ALLOC(set->key_type.children, error);

    for (size_t i = 0; i < count; i++) {
        const int32_t id = set->model->equality_ids[i];
        BG_TRY(bg_projection_add_field(request, id, &set->arena, &set->projection, error));
        const bergy_field *field = bg_type_find_field(set->projection, id);
        if (bg_type_is_nested(field->type) || field->type->id == BG_VARIANT) {
            return BG_FAIL(error, BERGY_CORRUPT, "column '%s' is not of a primitive type", field->name);
        }
        BG_TRY(bg_field_to_arrow(field, &set->arena, &set->key_type.children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_equality_sets_create(const bg_read_request *request, bg_delete_run run,
                                     bg_equality_set **sets, bergy_error *error) {
    for (size_t place = 0; place < run.count; place++) {
        const bergy_file *file = &run.files[place].file;
        bg_equality_set *set = find_set(*sets, file);
        if (!set) {
            set = bg_malloc(sizeof *set);
            BG_TRY_ALLOC(set, error);
            *set =
                (bg_equality_set){*sets, file, .lock = PTHREAD_MUTEX_INITIALIZER, .keys = {&set->key_type}};
            *sets = set;
            BG_TRY_IN(find_key_columns(request, set, error), error, "the keys of %s", file->path);
        }
        set->last_place = place;
        set->row_count = bg_add_counts(set->row_count, file->record_count);
        if (set->row_count > (int64_t)BG_MOST_KEYS) {
            return BG_FAIL(error, BERGY_UNSUPPORTED,
                           "with %s, a partition has more than two billion equality deletes", file->path);
        }
    }
    return BERGY_OK;
}

/* The caller releases `keys` on failure too. */
static bergy_status view_keys(const bg_equality_set *set, const bg_type *projection, const bg_column *batch,
                              bg_column *keys, bergy_error *error) {
    *keys = (bg_column){BG_LAYOUT_STRUCT, .length = batch->length};
    BG_TRY(bg_column_add_children(keys, set->key_type.child_count, error));
    for (size_t i = 0; i < keys->child_count; i++) {
        BG_TRY(
            bg_batch_view_field(projection, batch, set->model->equality_ids[i], &keys->children[i], error));
    }
    return BERGY_OK;
}

typedef struct loading {
    bg_equality_set *set;
    size_t place;
} loading;

static bergy_status add_batch(void *context, const bg_column *batch, bergy_error *error) {
    const loading *load = context;
    bg_column keys;
    bergy_status status = view_keys(load->set, load->set->projection, batch, &keys, error);
    if (status == BERGY_OK) {
        pthread_mutex_lock(&load->set->lock);
        status = bg_key_set_add(&load->set->keys, &keys, (uint32_t)load->place, error);
        pthread_mutex_unlock(&load->set->lock);
    }
    bg_column_release(&keys);
    return status;
}

bergy_status bg_equality_sets_load(const bg_read_request *request, bg_delete_run run, size_t place,
                                   bg_equality_set *sets, bergy_error *error) {
    const bergy_file *file = &run.files[place].file;
    loading load = {find_set(sets, file), place};
    return bg_read_delete_rows(request, file, load.set->projection, add_batch, &load, error);
}

bergy_status bg_equality_sets_seal(bg_equality_set *sets, bergy_error *error) {
    for (; sets; sets = sets->next) {
        BG_TRY(bg_key_set_seal(&sets->keys, error));
    }
    return BERGY_OK;
}

void bg_equality_sets_free(bg_equality_set *sets) {
    while (sets) {
        bg_equality_set *set = sets;
        sets = set->next;
        bg_key_set_release(&set->keys);
        bg_arena_release(&set->arena);
        pthread_mutex_destroy(&set->lock);
        bg_free(set);
    }
}

bergy_status bg_equality_set_clear_rows(const bg_equality_set *set, size_t first_place,
                                        const bg_type *projection, const bg_column *batch, uint64_t *rows,
                                        bergy_error *error) {
    bg_column keys;
    bergy_status status = view_keys(set, projection, batch, &keys, error);
    if (status == BERGY_OK) {
        status = bg_key_set_clear_rows(&set->keys, &keys, (uint32_t)first_place, rows, error);
    }
    bg_column_release(&keys);
    return status;
}
