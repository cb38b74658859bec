/* The commands, in the order of the help. Each is declared, with its own options, in the file that runs it.
 */
#include "command.h"

const command *const commands[] = {
    &load_command,     &delete_command,   &update_command,  &add_files_command, &scan_command,
    &count_command,    &plan_command,     &changes_command, &sql_command,       &ls_command,
    &describe_command, &log_command,      &inspect_command, &create_command,    &alter_command,
    &rename_command,   &register_command, &drop_command,    &branch_command,    &tag_command,
    &publish_command,  &rollback_command, &compact_command, &expire_command,    &orphans_command,
    &sweep_command,    &maintain_command, &doctor_command,  &verify_command,    NULL,
};
