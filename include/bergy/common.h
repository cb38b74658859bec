/* Macros that the other headers share. */
#ifndef BERGY_COMMON_H
#define BERGY_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BERGY_API __attribute__((visibility("default")))

/* The initialiser of any struct that starts with its size. */
#define BERGY_INIT(type) {.size = sizeof(type)}

#ifdef __cplusplus
#define BERGY_BEGIN_DECLARATIONS extern "C" {
#define BERGY_END_DECLARATIONS }
#else
#define BERGY_BEGIN_DECLARATIONS
#define BERGY_END_DECLARATIONS
#endif

#endif
