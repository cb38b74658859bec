/* Finding and setting values. */
#include "catalog/hive/rpc.h"

static bg_rpc_value *new_value(bg_rpc_memory *memory, bg_rpc_type type) {
    bg_rpc_value *value = BG_NEW(memory->arena, bg_rpc_value, 1);
    memory->failed |= !value;
    if (value) {
        *value = (bg_rpc_value){memory, (uint8_t)type};
    }
    return value;
}

bg_rpc_value *bg_rpc_new_struct(bg_rpc_memory *memory) {
    return new_value(memory, BG_RPC_STRUCT);
}

static bg_rpc_value *find_field(const bg_rpc_value *parent, int id) {
    bg_rpc_value *field = parent && parent->type == BG_RPC_STRUCT ? parent->first : NULL;
    while (field && field->id != id) {
        field = field->next;
    }
    return field;
}

bg_rpc_value *bg_rpc_find(const bg_rpc_value *parent, int id, bg_rpc_type type) {
    bg_rpc_value *field = find_field(parent, id);
    return field && field->type == type ? field : NULL;
}

const char *bg_rpc_text(const bg_rpc_value *parent, int id) {
    const bg_rpc_value *field = bg_rpc_find(parent, id, BG_RPC_STRING);
    return field ? (const char *)field->text.data : NULL;
}

int64_t bg_rpc_number(const bg_rpc_value *parent, int id, bg_rpc_type type) {
    const bg_rpc_value *field = bg_rpc_find(parent, id, type);
    return field ? field->number : 0;
}

bg_rpc_value *bg_rpc_items(const bg_rpc_value *parent, int id, bg_rpc_type item_type) {
    const bg_rpc_value *list = bg_rpc_find(parent, id, BG_RPC_LIST);
    return list && list->item_type == item_type ? list->first : NULL;
}

bool bg_rpc_get_map(const bg_rpc_value *parent, int id, bergy_properties *properties, bg_arena *arena) {
    const bg_rpc_value *map = bg_rpc_find(parent, id, BG_RPC_MAP);
    const bool has_texts = map && map->key_type == BG_RPC_STRING && map->item_type == BG_RPC_STRING;
    for (const bg_rpc_value *key = has_texts ? map->first : NULL; key && key->next; key = key->next->next) {
        if (!bg_properties_set(properties, arena, (const char *)key->text.data,
                               (const char *)key->next->text.data)) {
            return false;
        }
    }
    return true;
}

static bg_rpc_value *set(bg_rpc_value *parent, int id, bg_rpc_value content) {
    bg_rpc_value *child = find_field(parent, id);
    if (parent && !child) {
        child = new_value(parent->memory, content.type);
        if (child) {
            *(parent->last ? &parent->last->next : &parent->first) = child;
            parent->last = child;
        }
    }
    if (child) {
        content.memory = child->memory;
        content.id = (int16_t)id;
        content.next = child->next;
        *child = content;
    }
    return child;
}

void bg_rpc_set_text(bg_rpc_value *parent, int id, const char *text) {
    if (text) {
        set(parent, id, (bg_rpc_value){.type = BG_RPC_STRING, .text = bg_bytes_of_text(text)});
    }
}

void bg_rpc_set_number(bg_rpc_value *parent, int id, bg_rpc_type type, int64_t number) {
    set(parent, id, (bg_rpc_value){.type = (uint8_t)type, .number = number});
}

void bg_rpc_set_map(bg_rpc_value *parent, int id, const bergy_properties *properties) {
    bg_rpc_value *map =
        set(parent, id,
            (bg_rpc_value){.type = BG_RPC_MAP, .key_type = BG_RPC_STRING, .item_type = BG_RPC_STRING});
    for (size_t i = 0; properties && i < properties->count; i++) {
        bg_rpc_set_text(map, 0, properties->items[i].key);
        bg_rpc_set_text(map, 0, properties->items[i].value);
    }
}

bg_rpc_value *bg_rpc_set_list(bg_rpc_value *parent, int id, bg_rpc_type item_type) {
    return set(parent, id, (bg_rpc_value){.type = BG_RPC_LIST, .item_type = (uint8_t)item_type});
}

bg_rpc_value *bg_rpc_set_struct(bg_rpc_value *parent, int id, const bg_rpc_value *from) {
    return set(parent, id, from ? *from : (bg_rpc_value){.type = BG_RPC_STRUCT});
}
