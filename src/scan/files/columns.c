#include "scan/files/columns.h"

#include "base/cancel.h"
#include "scan/files/read_parquet.h"
#include "spec/arrow_schema.h"
#include "spec/metadata.h"

typedef struct gatherer {
    const bg_storage *storage;
    const bg_type *known;
    bg_arena arena;
    bergy_field *fields;
    size_t count;
    bergy_error *error;
} gatherer;

static bg_type gathered(const gatherer *self) {
    return (bg_type){BG_STRUCT, .fields = self->fields, .field_count = self->count};
}

static bergy_status add_field(gatherer *self, bergy_field field) {
    self->fields = bg_arena_grow(&self->arena, self->fields, self->count, sizeof field);
    BG_TRY_ALLOC(self->fields, self->error);
    self->fields[self->count++] = field;
    return BERGY_OK;
}

/* Files mostly have their columns in one order. */
static const bergy_field *find_field(const bg_type *type, const char *name, size_t guess) {
    const bool is_there = guess < type->field_count && strcmp(type->fields[guess].name, name) == 0;
    return is_there ? &type->fields[guess] : bg_type_field_named(type, name);
}

/* Sets `borrows` if it keeps anything of `found`. */
static bergy_status unite(gatherer *self, const bg_type *found, bool is_first, bool *borrows) {
    for (size_t i = 0; i < self->count; i++) {
        bergy_field *field = &self->fields[i];
        const bergy_field *again = find_field(found, field->name, i);
        field->required &= again && again->required;
        if (again && !bg_type_is_nested(field->type) && !bg_type_is_nested(again->type) &&
            !bg_type_reads_as(again->type, field->type) && bg_type_reads_as(field->type, again->type)) {
            field->type = again->type;
            *borrows = true;
        }
    }
    const bg_type earlier = gathered(self);
    for (size_t i = 0; i < found->field_count; i++) {
        bergy_field field = found->fields[i];
        field.required &= is_first;
        if (!find_field(&earlier, field.name, i)) {
            BG_TRY(add_field(self, field));
            *borrows = true;
        }
    }
    return BERGY_OK;
}

static bergy_status read_columns(const gatherer *self, const bg_found_file *file, bg_arena *arena,
                                 const bg_type **columns) {
    struct ArrowArrayStream rows;
    bg_arrow_field fields;
    BG_TRY(bg_cancel_check(self->error));
    BG_TRY(bg_read_parquet(self->storage, file, self->known, NULL, &rows, self->error));
    const bergy_status status = bg_stream_schema(&rows, arena, &fields, self->error);
    bg_stream_release(&rows);
    BG_TRY(status);
    if (!self->known) {
        const bg_type earlier = gathered(self);
        bg_respell_fields(&fields, &earlier);
    }
    BG_TRY_IN(
        bg_struct_from_arrow(&fields, bg_kept_types(BG_NEWEST_FORMAT_VERSION), arena, columns, self->error),
        self->error, "%s", file->name);
    return BERGY_OK;
}

static bergy_status add_parquet(gatherer *self, const bg_found_file *file, bool is_first) {
    bg_arena arena = {0};
    const bg_type *found;
    bool borrows = false;
    bergy_status status = read_columns(self, file, &arena, &found);
    if (status == BERGY_OK) {
        status = unite(self, found, is_first, &borrows);
    }
    if (borrows) {
        bg_arena_absorb(&self->arena, &arena);
    }
    bg_arena_release(&arena);
    return status;
}

/* pandas gives a column of nulls no type. It becomes text, as in CSV. */
static void type_unknowns(bergy_field *field) {
    if (field->type->id == BG_UNKNOWN) {
        field->type = bg_type_of(BG_STRING);
    }
    for (size_t i = 0; i < field->type->field_count; i++) {
        type_unknowns((bergy_field *)&field->type->fields[i]);
    }
}

/* A nested type may have new fields, and an unknown one is yet to be found. */
static void keep_known_types(gatherer *self, bool has_text) {
    for (bergy_field *field = self->fields; field < self->fields + self->count; field++) {
        const bergy_field *known = self->known ? bg_type_field_named(self->known, field->name) : NULL;
        field->required &= !self->known && !has_text;
        if (known && !bg_type_is_nested(field->type) && known->type->id != BG_UNKNOWN) {
            *field = *known;
        } else if (!known) {
            type_unknowns(field);
        }
    }
}

static bergy_status add_inferred(gatherer *self, const bg_plain_file *files, size_t count) {
    bg_shape all = bg_shape_start(bg_bytes_of_text(""));
    all.has_object = true;
    for (const bg_plain_file *file = files; file < files + count; file++) {
        BG_TRY(file->text ? bg_shape_merge(&all, &file->text->columns, NULL, &self->arena, self->error)
                          : BERGY_OK);
    }
    for (const bg_plain_file *file = files; file < files + count; file++) {
        BG_TRY(bg_shape_merge(&all, &file->folders.columns, NULL, &self->arena, self->error));
    }
    if (all.field_count == 0) {
        return BERGY_OK;
    }

    const bg_type *inferred;
    BG_TRY(bg_infer_type(&all, self->known, &self->arena, &inferred, self->error));
    const bg_type of_parquet = gathered(self);
    for (size_t i = 0; i < inferred->field_count; i++) {
        if (!bg_find_field_alike(&of_parquet, bg_bytes_of_text(inferred->fields[i].name))) {
            BG_TRY(add_field(self, inferred->fields[i]));
        }
    }
    return BERGY_OK;
}

static bergy_status gather(gatherer *self, const bg_plain_file *files, size_t count, bg_arena *arena,
                           const bg_type **columns) {
    bool has_text = false;
    for (size_t i = 0; i < count; i++) {
        has_text |= files[i].text != NULL;
        BG_TRY(files[i].text ? BERGY_OK : add_parquet(self, files[i].found, i == 0));
    }
    if (self->count > 0) {
        keep_known_types(self, has_text);
    }
    BG_TRY(add_inferred(self, files, count));
    if (self->count == 0) {
        return BG_FAIL(self->error, BERGY_INVALID_DATA, "%s: it is empty, so it gives no columns",
                       files->found->name);
    }

    const bg_type all = gathered(self);
    const bg_type *numbered;
    BG_TRY(bg_schema_assign_ids(&all, &(int32_t){0}, &self->arena, &numbered, self->error));
    return bg_schema_copy(numbered, arena, columns, self->error);
}

bergy_status bg_gather_columns(const bg_plain_file *files, size_t count, const bg_storage *storage,
                               const bg_type *known, bg_arena *arena, const bg_type **columns,
                               bergy_error *error) {
    gatherer self = {storage, known, .error = error};
    const bergy_status status = gather(&self, files, count, arena, columns);
    bg_arena_release(&self.arena);
    return status;
}
