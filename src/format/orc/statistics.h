/* Pruning an ORC file's stripes by their statistics. */
#ifndef BG_FORMAT_ORC_STATISTICS_H
#define BG_FORMAT_ORC_STATISTICS_H

#include "format/orc/tail.h"

/* Sets, for each stripe, what its statistics leave undecided of the plan's filter. */
bergy_status bg_orc_find_residuals(const bg_orc_file *file, const bg_decode_plan *plan, bg_arena *arena,
                                   const bg_expr **residuals, bergy_error *error);

#endif
