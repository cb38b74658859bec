/* Describing a Parquet file that another program wrote, for a table's manifest. Only add_files.c and the
 * files of this folder include it. */
#ifndef BG_CHANGE_ADOPT_ADOPTION_H
#define BG_CHANGE_ADOPT_ADOPTION_H

#include "format/parquet/read/plan.h"
#include "spec/metadata.h"
#include "write/settings.h"

/* What all the files of one call share. */
typedef struct bg_adopter {
    const bergy_metadata *table;
    bg_write_settings settings; /* for the storage, schema, spec and metrics modes */
    bg_arrow_field output;      /* the schema's Arrow form */
    const bg_name_mapping *name_mapping;
} bg_adopter;

/* Describes the file at `file->path` in the arena. Any thread may call it. Its errors name the file. */
bergy_status bg_adopt_file(const bg_adopter *adopter, bg_arena *arena, bergy_file *file, bergy_error *error);

/* One file, while it is open. */
typedef struct bg_adoption {
    const bg_adopter *adopter;
    bg_arena *arena;
    bergy_file *file;
    bg_value *partition; /* the file's */
    bg_parquet_file parquet;
    bg_read_plan plan; /* for all the table's columns */
} bg_adoption;

/* What the footer proves about a column that lies in structs only. Its bounds borrow the footer, and may be
 * wider than its values. */
typedef struct bg_footer_summary {
    int64_t null_count; /* or BG_ABSENT */
    bool has_bounds;
    bg_value lower;
    bg_value upper;
} bg_footer_summary;

bg_footer_summary bg_summarise_column(const bg_adoption *adoption, const bg_output_node *leaf);

/* Sets the file's metrics and split offsets. */
bergy_status bg_adopt_metrics(const bg_adoption *adoption, bergy_error *error);

/* Fails, naming the column, unless every engine will read the file's values as the table's. */
bergy_status bg_adopt_check_columns(const bg_adoption *adoption, bergy_error *error);

/* Before the plan is made: sets the partition to what the columns would hold if the file lacked them. */
bergy_status bg_adopt_guess_partition(const bg_adoption *adoption, bergy_error *error);
/* Sets the partition to that of the file's rows, and fails if they have several. */
bergy_status bg_adopt_find_partition(const bg_adoption *adoption, bergy_error *error);

/* Gets a batch with rows, which it may move. */
typedef bergy_status (*bg_batch_visitor)(void *context, bg_column *batch, bergy_error *error);

/* Reads a part of the schema, in the Arrow form `output`, where the footer does not tell enough. */
bergy_status bg_adopt_read(const bg_adoption *adoption, const bg_type *projection,
                           const bg_arrow_field *output, bg_batch_visitor visit, void *context,
                           bergy_error *error);

#endif
