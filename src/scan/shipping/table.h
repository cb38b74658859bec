/* What a task needs of its table: the layout, with no history, and a way to the files. */
#ifndef BG_SHIPPING_TABLE_H
#define BG_SHIPPING_TABLE_H

#include "catalog/table.h"
#include "scan/shipping/envelope.h"

/* `version` need not be committed. `schema`, one of its own, becomes the current one. */
void bg_pack_table(bg_buffer *out, const bergy_table *table, bergy_metadata *version,
                   const bg_schema *schema);

/* The handle has no catalog and no snapshot. `overrides` may be NULL. */
bergy_status bg_unpack_table(bg_unpacker *from, const bergy_properties *overrides, bergy_table **table,
                             bergy_error *error);

#endif
