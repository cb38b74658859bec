/* The table properties that say how rows are removed, and from what that is isolated. */
#ifndef BG_ROW_RULES_H
#define BG_ROW_RULES_H

#include "base/properties.h"

typedef enum bg_row_command {
    BG_COMMAND_DELETE, /* overwrites too */
    BG_COMMAND_UPDATE,
    BG_COMMAND_MERGE,
    BG_COMMAND_COUNT,
} bg_row_command;

/* Zeroed are Java's defaults. */
typedef struct bg_row_rules {
    bool merges_on_read;
    bool isolates_snapshot;
} bg_row_rules;

bergy_status bg_row_rules_read(const bergy_properties *properties, bg_row_command command,
                               bg_row_rules *rules, bergy_error *error);

/* Fails, naming the key, when any command's are not valid. */
bergy_status bg_row_rules_check(const bergy_properties *properties, bergy_error *error);

#endif
