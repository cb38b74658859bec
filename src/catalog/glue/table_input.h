/* The member "TableInput" of a request. Glue replaces a table whole, so all that others put there is
 * repeated. */
#ifndef BG_CATALOG_GLUE_TABLE_INPUT_H
#define BG_CATALOG_GLUE_TABLE_INPUT_H

#include "catalog/glue/client.h"

/* `table` is as Glue gave it, or NULL for a new one. A lack of memory shows in `out`. */
void bg_glue_put_swapped_table(bg_buffer *out, const bg_json *table, const bg_pointer_swap *swap,
                               bg_arena *arena);
void bg_glue_put_renamed_table(bg_buffer *out, const bg_json *table, const char *name);

#endif
