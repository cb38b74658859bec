/* Telling a file that another process deleted by right from one that is lost. */
#ifndef BG_MAINTAIN_EXPIRED_H
#define BG_MAINTAIN_EXPIRED_H

#include "catalog/table.h"

/* Whether the table's newest version lacks a snapshot that `earlier` has. False when that cannot be loaded.
 */
bool bg_table_has_lost_snapshots(bergy_table *table, const bergy_metadata *earlier);

#endif
