/* The column metrics of a manifest entry: which are kept, by write.metadata.metrics.*, and their values. */
#ifndef BG_WRITE_METRICS_H
#define BG_WRITE_METRICS_H

#include "format/parquet/write/writer.h"
#include "spec/data_file.h"

typedef struct bg_metrics_mode {
    bool has_counts;
    size_t bound_length; /* 0 for no bounds, SIZE_MAX for whole ones */
} bg_metrics_mode;

/* Reads "none", "counts", "truncate(16)" or "full". Leaves `*mode` when the key is not set. */
bergy_status bg_metrics_mode_read(const bergy_properties *properties, const char *key, bg_metrics_mode *mode,
                                  bergy_error *error);

/* The modes that leaves have when their column sets none, one for each. */
bergy_status bg_default_metrics_modes(const bergy_properties *properties, const bg_type *schema,
                                      const bg_parquet_layout *layout, bg_metrics_mode *modes,
                                      bergy_error *error);

/* Sets the file's metrics. As in Java, a column inside a list or map has only its size. */
bergy_status bg_metrics_describe(const bg_parquet_layout *layout, const bg_metrics_mode *modes,
                                 const bg_column_summary *columns, bg_arena *arena, bergy_file *file,
                                 bergy_error *error);

#endif
