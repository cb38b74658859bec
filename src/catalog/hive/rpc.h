/* Thrift's binary protocol, as a tree of values. What was read can be changed and sent back, with all the
 * fields that we do not know. */
#ifndef BG_CATALOG_HIVE_RPC_H
#define BG_CATALOG_HIVE_RPC_H

#include "base/properties.h"

typedef enum bg_rpc_type {
    BG_RPC_BOOL = 2,
    BG_RPC_BYTE = 3,
    BG_RPC_DOUBLE = 4,
    BG_RPC_I16 = 6,
    BG_RPC_I32 = 8,
    BG_RPC_I64 = 10,
    BG_RPC_STRING = 11,
    BG_RPC_STRUCT = 12,
    BG_RPC_MAP = 13,
    BG_RPC_SET = 14,
    BG_RPC_LIST = 15,
} bg_rpc_type;

/* It remembers a failed allocation, so build freely: writing checks. */
typedef struct bg_rpc_memory {
    bg_arena *arena;
    bool failed;
} bg_rpc_memory;

typedef struct bg_rpc_value {
    bg_rpc_memory *memory;
    uint8_t type;
    uint8_t key_type; /* of a map, whose children are keys and values in turn */
    uint8_t item_type;
    int16_t id; /* of a field */
    int64_t number;
    bg_bytes text; /* with a zero byte after it */
    struct bg_rpc_value *first;
    struct bg_rpc_value *last;
    struct bg_rpc_value *next;
} bg_rpc_value;

/* Every function takes a NULL value, and then does nothing and finds nothing. */

bg_rpc_value *bg_rpc_new_struct(bg_rpc_memory *memory);

/* A field that has another type is not found. */
bg_rpc_value *bg_rpc_find(const bg_rpc_value *parent, int id, bg_rpc_type type);
const char *bg_rpc_text(const bg_rpc_value *parent, int id);
/* 0 where it is missing. */
int64_t bg_rpc_number(const bg_rpc_value *parent, int id, bg_rpc_type type);
/* The first item of a list. */
bg_rpc_value *bg_rpc_items(const bg_rpc_value *parent, int id, bg_rpc_type item_type);
/* Adds a map of strings. False when out of memory. */
bool bg_rpc_get_map(const bg_rpc_value *parent, int id, bergy_properties *properties, bg_arena *arena);

/* Each replaces a struct's field, or adds an item to a list, where the id does not count. Texts are borrowed,
 * and a NULL text changes nothing. */
void bg_rpc_set_text(bg_rpc_value *parent, int id, const char *text);
void bg_rpc_set_number(bg_rpc_value *parent, int id, bg_rpc_type type, int64_t number);
void bg_rpc_set_map(bg_rpc_value *parent, int id, const bergy_properties *properties);
bg_rpc_value *bg_rpc_set_list(bg_rpc_value *parent, int id, bg_rpc_type item_type);
/* It starts empty, or with the fields of `from`, which it then shares. */
bg_rpc_value *bg_rpc_set_struct(bg_rpc_value *parent, int id, const bg_rpc_value *from);

bergy_status bg_rpc_write_call(bg_buffer *out, const char *method, const bg_rpc_value *arguments,
                               bergy_error *error);

typedef struct bg_rpc_source {
    /* Exactly so many bytes. */
    bergy_status (*read)(void *context, void *to, size_t size, bergy_error *error);
    void *context;
} bg_rpc_source;

/* `is_exception` is for one that the method does not declare. */
bergy_status bg_rpc_read_reply(bg_rpc_source source, const char *method, bg_rpc_memory *memory,
                               bg_rpc_value **reply, bool *is_exception, bergy_error *error);

#endif
