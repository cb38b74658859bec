/* No small input may make the library ask for much memory at once. */
#include "base/block.h"
#include "fuzz/harness/fuzz.h"
#include "spec/type.h"

#define LARGEST_ALLOCATION (1024 * BG_MIB)

FUZZ_STAND_IN(bg_malloc);
FUZZ_STAND_IN(bg_calloc);
FUZZ_STAND_IN(bg_realloc);
FUZZ_STAND_IN(bg_block_create);
FUZZ_STAND_IN(bg_block_resize);
FUZZ_STAND_IN(bg_type_parse);

void *stand_in_bg_malloc(size_t size) {
    FUZZ_REQUIRE(size <= LARGEST_ALLOCATION);
    return real_bg_malloc(size);
}

void *stand_in_bg_calloc(size_t count, size_t size) {
    FUZZ_REQUIRE(size == 0 || count <= LARGEST_ALLOCATION / size);
    return real_bg_calloc(count, size);
}

void *stand_in_bg_realloc(void *memory, size_t size) {
    FUZZ_REQUIRE(size <= LARGEST_ALLOCATION);
    return real_bg_realloc(memory, size);
}

bg_block *stand_in_bg_block_create(size_t size) {
    FUZZ_REQUIRE(size <= LARGEST_ALLOCATION);
    return real_bg_block_create(size);
}

bool stand_in_bg_block_resize(bg_block **block, size_t size, size_t keep) {
    FUZZ_REQUIRE(size <= LARGEST_ALLOCATION);
    return real_bg_block_resize(block, size, keep);
}

/* A null of type fixed[2000000000] rightly takes that much, so no input gets such a type. */
bergy_status stand_in_bg_type_parse(const char *text, bg_arena *arena, const bg_type **type,
                                    bergy_error *error) {
    BG_TRY(real_bg_type_parse(text, arena, type, error));
    return (*type)->length <= BG_KIB ? BERGY_OK
                                     : BG_FAIL(error, BERGY_UNSUPPORTED, "%s is too wide to fuzz", text);
}
