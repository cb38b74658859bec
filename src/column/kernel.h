/* One plain C loop, compiled for each instruction set and chosen at run time. */
#ifndef BG_COLUMN_KERNEL_H
#define BG_COLUMN_KERNEL_H

#include "base/bytes.h"
#include "base/resources.h"

/* Defines the function `name`, which returns nothing, from the always-inline `body`. Parameters and
 * arguments are lists in parentheses, so they cannot be put in any more. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef BG_HAS_X86_KERNELS
#define BG_KERNEL(name, body, parameters, arguments)                                                         \
    BG_TARGET_AVX2 static void name##_avx2 parameters {                                                      \
        body arguments;                                                                                      \
    }                                                                                                        \
    BG_TARGET_AVX512 static void name##_avx512 parameters {                                                  \
        body arguments;                                                                                      \
    }                                                                                                        \
    static void name parameters {                                                                            \
        const bg_simd level = bg_simd_level();                                                               \
        if (level == BG_SIMD_AVX512) {                                                                       \
            name##_avx512 arguments;                                                                         \
        } else if (level == BG_SIMD_AVX2) {                                                                  \
            name##_avx2 arguments;                                                                           \
        } else {                                                                                             \
            body arguments;                                                                                  \
        }                                                                                                    \
    }
#else
#define BG_KERNEL(name, body, parameters, arguments)                                                         \
    static void name parameters {                                                                            \
        body arguments;                                                                                      \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Calls an always-inline `body` whose first parameter is a width, with the common ones as constants. */
#define BG_FOR_WIDTH(width, body, ...)                                                                       \
    do {                                                                                                     \
        switch (width) {                                                                                     \
        case 1:                                                                                              \
            body(1, __VA_ARGS__);                                                                            \
            break;                                                                                           \
        case 2:                                                                                              \
            body(2, __VA_ARGS__);                                                                            \
            break;                                                                                           \
        case 4:                                                                                              \
            body(4, __VA_ARGS__);                                                                            \
            break;                                                                                           \
        case 8:                                                                                              \
            body(8, __VA_ARGS__);                                                                            \
            break;                                                                                           \
        case 16:                                                                                             \
            body(16, __VA_ARGS__);                                                                           \
            break;                                                                                           \
        default:                                                                                             \
            body((width), __VA_ARGS__);                                                                      \
        }                                                                                                    \
    } while (0)

#endif
