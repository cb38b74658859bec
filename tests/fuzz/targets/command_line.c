/* The command's arguments, and the values of its options. No command runs. Each part is an argument. */
#include "cli/command.h"
#include "fuzz/harness/fuzz.h"

#define MOST_ARGUMENTS 16

/* As every kind of value, since each command reads its own options. */
static void read_value(invocation *call, const given_option *given) {
    bool is_given;
    int64_t number;
    word_list list = {0};
    const char *left;
    const char *right;
    fuzz_accepts_from(option_time(call, given->spec, &is_given, &number), &call->error);
    fuzz_accepts_from(option_age(call, given->spec, &number), &call->error);
    fuzz_accepts_from(option_count(call, given->spec, &number), &call->error);
    if (given->spec->choices) {
        fuzz_accepts_from(option_choice(call, given->spec, &(size_t){0}), &call->error);
    }
    if (fuzz_accepts_from(option_list(call, given->spec, &list), &call->error)) {
        for (size_t i = 0; i < list.count; i++) {
            fuzz_touch_text(list.items[i]);
        }
    }
    if (given->spec->value &&
        fuzz_accepts_from(split_pair(call, given->spec, given->value, &left, &right), &call->error)) {
        fuzz_touch_text(left);
        fuzz_touch_text(right);
    }
}

void fuzz_command_line(bg_bytes input) {
    char *arguments[MOST_ARGUMENTS + 1] = {(char *)"bergy"};
    int count = 1;
    while (count < MOST_ARGUMENTS && input.size > 0) {
        arguments[count++] = (char *)fuzz_take_text(&input);
    }

    invocation call = {0};
    if (fuzz_accepts_from(parse_unfinished_arguments(&call, count, arguments), &call.error)) {
        for (size_t i = 0; i < call.option_count; i++) {
            read_value(&call, &call.options[i]);
        }
        fuzz_accepts_from(read_checks(&call), &call.error);
        fuzz_accepts_from(read_definition(&call, &(bergy_table_definition){0}), &call.error);
        fuzz_accepts_from(read_write_options(&call, &(bergy_write_options){0}), &call.error);
    }
    release_invocation(&call);
}
