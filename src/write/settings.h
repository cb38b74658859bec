/* Everything that a write settles before its first row: from the table's properties, and from the budget. */
#ifndef BG_WRITE_SETTINGS_H
#define BG_WRITE_SETTINGS_H

#include "write/layout.h"
#include "write/metrics.h"
#include "write/write.h"

typedef struct bg_write_settings {
    bg_write_request request;
    bg_file_layout file_layout;
    bg_parquet_options options;
    bg_parquet_layout layout;
    bg_metrics_mode *metrics_modes; /* one for each leaf */

    bg_row_order order;    /* with no fields for none */
    int32_t sort_order_id; /* that files in this order claim */

    size_t target_file_size;
    size_t row_group_size;
    size_t row_group_limit;

    /* Rows move in parcels, which a task makes; a window of them is worked on while the next one fills.
     * Both are in bytes, and far below a usual budget, so that memory does not grow with the input. */
    size_t parcel_size;
    size_t window_size;
    size_t max_window_size;
    size_t row_group_memory;
    size_t sort_memory;
} bg_write_settings;

/* The settings point into themselves, and so must not move. */
bergy_status bg_write_settings_init(bg_write_settings *settings, const bg_write_request *request,
                                    bg_arena *arena, bergy_error *error);

/* Only the layout and the metrics modes, which describe files that others wrote too. */
bergy_status bg_write_settings_init_columns(bg_write_settings *settings, const bg_write_request *request,
                                            bg_arena *arena, bergy_error *error);

#endif
