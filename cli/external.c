/* Commands that are programs of their own, found as git finds its subcommands. */
#include "command.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *find_in(invocation *call, const char *folder, size_t folder_size, const char *name) {
    char path[PATH_MAX];
    const int size = snprintf(path, sizeof path, "%.*s/bergy-%s", (int)folder_size, folder, name);
    struct stat facts;
    const bool is_there = size > 0 && (size_t)size < sizeof path && stat(path, &facts) == 0 &&
                          S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
    return is_there ? copy_text(call, path, (size_t)size) : NULL;
}

static const char *find_beside(invocation *call, const char *program, const char *name) {
    const char *slash = program ? strrchr(program, '/') : NULL;
    return slash ? find_in(call, program, (size_t)(slash - program), name) : NULL;
}

const char *find_external(invocation *call, const char *name) {
    if (strchr(name, '/')) {
        return NULL;
    }

    /* The path that was run may be a link, such as one in a virtual environment. Both its ends count. */
    char target[PATH_MAX];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *found = find_beside(call, (const char *)getauxval(AT_EXECFN), name);
    found = found ? found : find_beside(call, realpath("/proc/self/exe", target), name);
    for (const char *folder = getenv("PATH"); !found && folder;) {
        const size_t size = strcspn(folder, ":");
        found = size > 0 ? find_in(call, folder, size, name) : NULL;
        folder = strchr(folder, ':');
        folder = folder ? folder + 1 : NULL;
    }
    return found;
}

bergy_status exec_external(invocation *call, const char *path, const char **arguments) {
    arguments[0] = path;
    execv(path, (char *const *)arguments);
    return FAIL(call, BERGY_IO_FAILED, "cannot run %s: %s", path, strerror(errno));
}

static const char *spell_option(invocation *call, const given_option *given) {
    const size_t size = sizeof "--=" + strlen(given->spec->name) + strlen(given->value);
    char *text = allocate(call, size);
    if (text) {
        (void)snprintf(text, size, "--%s%s%s", given->spec->name, given->spec->value ? "=" : "",
                       given->value);
    }
    return text;
}

bergy_status run_in_python(invocation *call) {
    const char *name = call->command->name;
    const char *path = find_external(call, name);
    if (!path) {
        return FAIL(call, BERGY_UNSUPPORTED,
                    "`bergy %s` comes with the Python package, but no bergy-%s is beside this program or on "
                    "PATH; install the package with pip",
                    name, name);
    }

    /* With the program, "--" and NULL. */
    const char **arguments =
        allocate(call, (call->option_count + call->operands.count + 3) * sizeof *arguments);
    if (!arguments) {
        return BERGY_NO_MEMORY;
    }
    size_t count = 1;
    for (size_t i = 0; i < call->option_count; i++) {
        if (is_option(&call->options[i], &yes_option)) {
            continue;
        }
        arguments[count] = spell_option(call, &call->options[i]);
        if (!arguments[count++]) {
            return BERGY_NO_MEMORY;
        }
    }
    arguments[count++] = "--";
    for (size_t i = 0; i < call->operands.count; i++) {
        arguments[count++] = call->operands.items[i];
    }
    return exec_external(call, path, arguments);
}
