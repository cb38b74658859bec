/* Changes to the metadata that other changes make on their way. */
#ifndef BG_COMMIT_ALTER_H
#define BG_COMMIT_ALTER_H

#include <bergy/alter.h>

#include "column/arrow_field.h"

/* Stages the least change to the schema that lets rows of `incoming` be written, or nothing. With
 * `drops_missing`, the columns that they lack go too. Another writer's very same change is no conflict. */
bergy_status bg_transaction_merge_schema(bergy_transaction *transaction, const bg_arrow_field *incoming,
                                         bool drops_missing, bergy_error *error);

#endif
