/* The other tables that have files where a table's orphans are sought. */
#ifndef BG_MAINTAIN_CLEANUP_NEIGHBOURS_H
#define BG_MAINTAIN_CLEANUP_NEIGHBOURS_H

#include "maintain/cleanup/suspects.h"

/* Adds the folders of theirs that are among the `searched` ones, or inside them. Tables are known from the
 * catalog, and from metadata files among the suspects that are not spared. Fails if one has the table's
 * folder. It may spare suspects that a table of the catalog reaches. */
bergy_status bg_find_neighbours(const bg_cleanup *cleanup, const bergy_metadata *table,
                                const bergy_names *searched, bg_suspects *suspects, bergy_names *folders,
                                bergy_error *error);

#endif
