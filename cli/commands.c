/* The one table from which parsing, help, completions and the manual are made. Each command is declared, with
 * its own options, in the file that runs it. */
#include "command.h"

const command *const commands[] = {
    &load_command,       &delete_command,   &update_command,
    &add_files_command,  &run_command,      &scan_command,
    &count_command,      &plan_command,     &changes_command,
    &sql_command,        &ls_command,       &describe_command,
    &log_command,        &inspect_command,  &create_command,
    &alter_command,      &rename_command,   &register_command,
    &drop_command,       &branch_command,   &tag_command,
    &publish_command,    &rollback_command, &doctor_command,
    &maintain_command,   &compact_command,  &expire_command,
    &orphans_command,    &sweep_command,    &verify_command,
    &completion_command, &man_command,      NULL,
};

const option_spec *const global_options[] = {&warehouse_option, &catalog_option, &json_option, &yes_option,
                                             &help_option,      &version_option, NULL};

const char table_note[] = "TABLE is namespace.name or, for reading, a table's folder or metadata file.";
const char external_note[] =
    "Any other COMMAND runs the program bergy-COMMAND, from beside this one or from PATH.";

const char *heading_before(const command *about) {
    static const struct {
        const command *first;
        const char *heading;
    } groups[] = {
        {&load_command, "Writing"},          {&scan_command, "Reading"},
        {&ls_command, "Looking around"},     {&create_command, "Defining tables"},
        {&branch_command, "Branching"},      {&doctor_command, "Maintaining"},
        {&completion_command, "Setting up"},
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i].first == about) {
            return groups[i].heading;
        }
    }
    return NULL;
}
