/* Telling a file that another process deleted by right from one that is lost. */
#ifndef BG_MAINTAIN_EXPIRED_H
#define BG_MAINTAIN_EXPIRED_H

#include "catalog/table.h"

/* How often work begins anew because snapshots expired under it. */
#define BG_MOST_STARTS 8

/* Whether the newest version lacks a snapshot that `earlier` has. False when it cannot be loaded. */
bool bg_table_has_lost_snapshots(bergy_table *table, const bergy_metadata *earlier);

/* The status of work on `earlier`. A missing file is a conflict, if that holds. */
bergy_status bg_table_excuse_expiry(bergy_table *table, const bergy_metadata *earlier, bergy_status status,
                                    bergy_error *error);

#endif
