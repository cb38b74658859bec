/* Where a table's new data and delete files go, as Java's location providers decide it. */
#ifndef BG_WRITE_LAYOUT_H
#define BG_WRITE_LAYOUT_H

#include "base/properties.h"
#include "spec/partition.h"

typedef struct bg_file_layout {
    const char *folder;
    /* A hash of each name leads its path, which spreads the load on a store. */
    bool is_hashed;
    bool has_partition_paths;
    const char *context; /* tells tables apart in a hashed folder outside their own; or NULL */
} bg_file_layout;

/* Reads only the properties, and so can check them. */
bergy_status bg_file_layout_read(const bergy_properties *properties, bg_file_layout *layout,
                                 bergy_error *error);
/* Completes what was read. */
bergy_status bg_file_layout_place(bg_file_layout *layout, const char *table_location, bg_arena *arena,
                                  bergy_error *error);

/* `spec` is NULL for a file that belongs to no partition. NULL when out of memory. */
const char *bg_file_layout_locate(const bg_file_layout *layout, const bg_partition_spec *spec,
                                  const bg_value *partition, const char *name, bg_arena *arena);

#endif
