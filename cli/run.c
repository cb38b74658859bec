/* The run command, whose work the Python package does. */
#include "command.h"

#include <inttypes.h>

static const char *const executors[] = {"local", "ray"};

static const option_spec param_option = {"param", "NAME=VALUE", "set a parameter; may be repeated", 'p'};
static const option_spec pipeline_option = {"pipeline", "NAME", "which one, if the file has several"};
static const option_spec plan_option = {"dry-run", NULL, "show the graph, and what each input would read"};
static const option_spec resume_option = {"resume", "RUN", "go on with a run that failed; RUN may be last"};
static const option_spec replay_option = {"replay", "RUN", "run on what RUN read, and write to a branch"};
static const option_spec history_option = {"history", NULL, "list the runs, the newest first"};
static const option_spec run_id_option = {"run-id", "ID", "name the run, so that repeating this resumes it"};
static const option_spec force_all_option = {"force", NULL, "run the steps that have not changed, too"};
static const option_spec force_step_option = {"force-step", "NAME", "run this step even so; may be repeated"};
static const option_spec tag_inputs_option = {"tag-inputs", "AGE",
                                              "keep the inputs for replays, for a time such as 30d"};
static const option_spec executor_option = {"executor", "WHERE", "where the steps run: local, or ray",
                                            CHOICES(executors)};
static const option_spec no_progress_option = {"quiet", NULL, "print only failures, as cron wants", 'q'};

static bergy_status refuse_with(invocation *call, const option_spec *spec, const option_spec *const *others) {
    for (; option(call, spec) && *others; others++) {
        if (option(call, *others)) {
            return MISUSE(call, "--%s does not go with --%s", spec->name, (*others)->name);
        }
    }
    return BERGY_OK;
}

static bergy_status check_usage(invocation *call) {
    TRY(refuse_with(call, &history_option,
                    OPTIONS(&plan_option, &resume_option, &replay_option, &run_id_option, &param_option)));
    TRY(refuse_with(
        call, &replay_option,
        OPTIONS(&plan_option, &resume_option, &run_id_option, &param_option, &tag_inputs_option)));
    TRY(refuse_with(call, &resume_option, OPTIONS(&plan_option, &run_id_option)));

    size_t position = 0;
    for (const char *pair; (pair = next_value(call, &param_option, &position));) {
        const char *name;
        const char *value;
        TRY(split_pair(call, &param_option, pair, &name, &value));
    }
    size_t executor;
    return option_choice(call, &executor_option, &executor);
}

static bergy_status run_pipeline(invocation *call) {
    TRY(check_usage(call));

    int64_t age_ms;
    TRY(option_age(call, &tag_inputs_option, &age_ms));
    if (age_ms > 0) {
        const size_t size = sizeof "9223372036854775807ms";
        char *age = allocate(call, size);
        if (!age) {
            return BERGY_NO_MEMORY;
        }
        (void)snprintf(age, size, "%" PRId64 "ms", age_ms);
        /* There is room, since the program's name and the command's are no options. */
        call->options[call->option_count++] = (given_option){&tag_inputs_option, age};
    }
    return run_in_python(call);
}

const command run_command = {
    "run",
    "PIPELINE.py",
    1,
    1,
    OPTIONS(&param_option, &pipeline_option, &plan_option, &resume_option, &replay_option, &history_option,
            &run_id_option, &force_all_option, &force_step_option, &tag_inputs_option, &executor_option,
            &no_progress_option),
    "run a pipeline of Python functions; needs the Python package",
    EXAMPLES("run scores.py --param run_date=2026-07-01", "run scores.py --resume last"),
    run_pipeline,
};
