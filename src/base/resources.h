/* What this process may use: cores, memory and instruction sets. Each is found once. */
#ifndef BG_BASE_RESOURCES_H
#define BG_BASE_RESOURCES_H

#include <bergy/runtime.h>

#include "base/error.h"

typedef enum bg_simd {
    BG_SIMD_NONE,
    BG_SIMD_AVX2,   /* with BMI2, POPCNT and PCLMUL */
    BG_SIMD_AVX512, /* F, BW, DQ, VL, VBMI and VBMI2 */
} bg_simd;

#ifdef __x86_64__
#define BG_HAS_X86_KERNELS 1
#define BG_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define BG_TARGET_AVX512                                                                                     \
    __attribute__((                                                                                          \
        target("avx2,bmi,bmi2,popcnt,pclmul,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")))
#endif

/* Cheap enough to ask once a kernel call. */
bg_simd bg_simd_level(void);

/* For tests, while nothing runs. False when the CPU lacks the level. */
bool bg_simd_force(bg_simd level);
void bg_memory_limit_force(size_t bytes);

/* Fails when BERGY_THREADS, BERGY_MEMORY_LIMIT or BERGY_SIMD is set to nonsense. Ask before long work. */
bergy_status bg_resources_check(bergy_error *error);

/* Reports progress to a monitor, which may be NULL, and fails if it cancels. */
bergy_status bg_monitor_report(const bergy_monitor *monitor, int64_t rows_done, int64_t rows_total,
                               bergy_error *error);

#endif
