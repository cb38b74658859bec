/* How alike two names are, for "did you mean". */
#include <bergy/text.h>

#include "base/text.h"

#define LONGEST_NAME 127
#define SHORTEST_PREFIX 3
#define LETTERS_PER_SLIP 3
#define MOST_SLIPS ((size_t)3)

static bool is_alike(char a, char b) {
    return bg_to_lower(a) == bg_to_lower(b) || (bg_index_in("-_ ", a) >= 0 && bg_index_in("-_ ", b) >= 0);
}

/* A slip adds, drops or changes a letter, or swaps two neighbours. */
static size_t count_slips(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = BG_MIN(BG_MIN(above[j], row[j - 1]) + 1, above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1])) {
                row[j] = BG_MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
            }
        }
    }
    return rows[a_size % 3][b_size];
}

size_t bergy_text_distance(const char *typed, const char *known) {
    const size_t typed_size = strlen(typed);
    const size_t known_size = strlen(known);
    if (typed_size > LONGEST_NAME || known_size > LONGEST_NAME) {
        return SIZE_MAX;
    }
    const size_t slips = count_slips(typed, typed_size, known, known_size);
    const bool is_start = typed_size >= SHORTEST_PREFIX && typed_size < known_size &&
                          count_slips(typed, typed_size, known, typed_size) == 0;
    const size_t allowed = BG_MIN((BG_MAX(typed_size, known_size) + 1) / LETTERS_PER_SLIP, MOST_SLIPS);
    return slips <= allowed || is_start ? slips : SIZE_MAX;
}
