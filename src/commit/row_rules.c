#include "commit/row_rules.h"

static const struct {
    const char *mode;
    const char *isolation;
} KEYS[BG_COMMAND_COUNT] = {
    [BG_COMMAND_DELETE] = {"write.delete.mode", "write.delete.isolation-level"},
    [BG_COMMAND_UPDATE] = {"write.update.mode", "write.update.isolation-level"},
    [BG_COMMAND_MERGE] = {"write.merge.mode", "write.merge.isolation-level"},
};

bergy_status bg_row_rules_read(const bergy_properties *properties, bg_row_command command,
                               bg_row_rules *rules, bergy_error *error) {
    BG_TRY(bg_properties_get_choice(properties, KEYS[command].mode, "copy-on-write", "merge-on-read",
                                    &rules->merges_on_read, error));
    return bg_properties_get_choice(properties, KEYS[command].isolation, "serializable", "snapshot",
                                    &rules->isolates_snapshot, error);
}

bergy_status bg_row_rules_check(const bergy_properties *properties, bergy_error *error) {
    for (bg_row_command command = BG_COMMAND_DELETE; command < BG_COMMAND_COUNT; command++) {
        BG_TRY(bg_row_rules_read(properties, command, &(bg_row_rules){0}, error));
    }
    return BERGY_OK;
}
