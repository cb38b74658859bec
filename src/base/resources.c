#include "base/resources.h"

#include "base/alloc.h"
#include "base/cancel.h"
#include "base/number.h"
#include "base/text.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MOST_THREADS 1024
#define BUDGET_SHARE 4
#define LINE_SIZE 512
#define CGROUP_ROOT "/sys/fs/cgroup"

static const char *const simd_names[] = {"none", "avx2", "avx512"};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static size_t thread_count;
static size_t memory_limit;
static bg_simd best_simd;
static bg_simd simd;
static bergy_error setting_error;

/* The first two numbers of a cgroup file; 0 for "max", for -1, and for a missing file. */
static void read_cgroup_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    numbers[0] = numbers[1] = 0;
    char text[2 * LINE_SIZE];
    const int length = snprintf(text, sizeof text, CGROUP_ROOT "%s/%s", folder, name);
    FILE *file = length > 0 && (size_t)length < sizeof text ? fopen(text, "re") : NULL;
    if (!file) {
        return;
    }

    if (fgets(text, sizeof text, file)) {
        char *rest;
        const int64_t first = strtoll(text, &rest, 10);
        numbers[0] = BG_MAX(first, 0);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static void find_own_cgroup(char folder[LINE_SIZE]) {
    folder[0] = '\0';
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) {
        return;
    }

    char line[LINE_SIZE];
    while (fgets(line, sizeof line, file)) {
        const char *path = bg_text_after(line, "0::");
        if (path) {
            (void)snprintf(folder, LINE_SIZE, "%.*s", (int)strcspn(path, "\n"), path);
        }
    }
    (void)fclose(file);
}

static void lower_to_limits(int64_t quota, int64_t period, int64_t bytes) {
    if (quota > 0 && period > 0) {
        thread_count = BG_MIN(thread_count, (size_t)((quota + period - 1) / period));
    }
    if (bytes > 0) {
        memory_limit = BG_MIN(memory_limit, (size_t)bytes);
    }
}

static void apply_cgroups(void) {
    int64_t cpu[2];
    int64_t period[2];
    int64_t memory[2];
    read_cgroup_numbers("/cpu", "cpu.cfs_quota_us", cpu);
    read_cgroup_numbers("/cpu", "cpu.cfs_period_us", period);
    read_cgroup_numbers("/memory", "memory.limit_in_bytes", memory);
    lower_to_limits(cpu[0], period[0], memory[0]);

    /* In version 2, any ancestor may set the limit. */
    char folder[LINE_SIZE];
    find_own_cgroup(folder);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        read_cgroup_numbers(folder, "cpu.max", cpu);
        read_cgroup_numbers(folder, "memory.max", memory);
        lower_to_limits(cpu[0], cpu[1], memory[0]);
    }
}

static void find_machine(void) {
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    thread_count = online > 0 ? (size_t)online : 1;
#ifdef CPU_COUNT
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) {
        thread_count = (size_t)CPU_COUNT(&cpus);
    }
#endif

    memory_limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0) {
        memory_limit = BG_MIN(memory_limit, (size_t)address_space.rlim_cur);
    }
    apply_cgroups();
    memory_limit /= BUDGET_SHARE;

#ifdef BG_HAS_X86_KERNELS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("pclmul")) {
        const bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi2");
        best_simd = has_avx512 ? BG_SIMD_AVX512 : BG_SIMD_AVX2;
    }
#endif
    simd = best_simd;
}

static bool set_threads(bg_bytes text) {
    int64_t count;
    if (!bg_parse_int64(text, &count) || count < 1 || count > MOST_THREADS) {
        return false;
    }
    thread_count = (size_t)count;
    return true;
}

static bool set_memory_limit(bg_bytes text) {
    size_t bytes;
    if (!bg_parse_byte_size(text, &bytes) || bytes < BG_MIB) {
        return false;
    }
    memory_limit = bytes;
    return true;
}

static bool set_simd(bg_bytes text) {
    for (size_t level = 0; level < BG_COUNT_OF(simd_names); level++) {
        if (bg_equal_ignoring_case(text, simd_names[level])) {
            simd = BG_MIN(best_simd, (bg_simd)level);
            return true;
        }
    }
    return false;
}

static void apply_setting(const char *name, bool (*set)(bg_bytes text), const char *expected) {
    const char *value = getenv(name);
    if (value && *value && !set(bg_trim(bg_bytes_of_text(value)))) {
        bg_error_set(&setting_error, BERGY_INVALID_ARGUMENT, "%s is '%s', but must be %s", name, value,
                     expected);
    }
}

static void find_resources(void) {
    find_machine();
    apply_setting("BERGY_THREADS", set_threads, "a number from 1 to 1024");
    apply_setting("BERGY_MEMORY_LIMIT", set_memory_limit, "a size of at least 1MB, such as 256MB or 4GB");
    apply_setting("BERGY_SIMD", set_simd, "none, avx2 or avx512");
}

bg_simd bg_simd_level(void) {
    pthread_once(&once, find_resources);
    return simd;
}

bool bg_simd_force(bg_simd level) {
    pthread_once(&once, find_resources);
    simd = BG_MIN(level, best_simd);
    return simd == level;
}

void bg_memory_limit_force(size_t bytes) {
    pthread_once(&once, find_resources);
    memory_limit = bytes;
}

bergy_status bg_resources_check(bergy_error *error) {
    pthread_once(&once, find_resources);
    return setting_error.status == BERGY_OK ? BERGY_OK : bg_error_copy(error, &setting_error);
}

bergy_status bg_monitor_report(const bergy_monitor *monitor, int64_t rows_done, int64_t rows_total,
                               bergy_error *error) {
    const bergy_progress progress = {sizeof progress, rows_done, rows_total};
    if (monitor && monitor->on_progress && !monitor->on_progress(monitor->context, &progress)) {
        return BG_FAIL(error, BERGY_CANCELLED, "cancelled");
    }
    return bg_cancel_check(error);
}

const char *bergy_runtime_version(void) {
    return BG_VERSION;
}

size_t bergy_runtime_threads(void) {
    pthread_once(&once, find_resources);
    return thread_count;
}

size_t bergy_runtime_memory_limit(void) {
    pthread_once(&once, find_resources);
    return memory_limit;
}

const char *bergy_runtime_simd(void) {
    return simd_names[bg_simd_level()];
}

void bergy_text_free(char *text) {
    bg_free(text);
}
