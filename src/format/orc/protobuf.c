#include "format/orc/protobuf.h"

#include "base/varint.h"

enum {
    WIRE_VARINT = 0,
    WIRE_8_BYTES = 1,
    WIRE_SIZED = 2,
    WIRE_4_BYTES = 5,
    WIRE_BITS = 3
};

static bool take_varint(bg_bytes *from, uint64_t *value) {
    const uint8_t *at = from->data;
    if (from->size == 0 || !bg_varint_read(&at, at + from->size, value)) {
        return false;
    }
    *from = bg_bytes_of(at, from->size - (size_t)(at - from->data));
    return true;
}

static bool take_value(bg_message *message, uint64_t wire_type) {
    uint64_t size = wire_type == WIRE_8_BYTES ? sizeof(uint64_t) : sizeof(uint32_t);
    bg_bytes fixed;
    switch (wire_type) {
    case WIRE_VARINT:
        return take_varint(&message->rest, &message->number);
    case WIRE_SIZED:
        return take_varint(&message->rest, &size) && bg_bytes_take(&message->rest, size, &message->bytes);
    case WIRE_8_BYTES:
    case WIRE_4_BYTES:
        if (!bg_bytes_take(&message->rest, size, &fixed)) {
            return false;
        }
        memcpy(&message->number, fixed.data, fixed.size);
        return true;
    default:
        return false;
    }
}

bool bg_message_next(bg_message *message) {
    if (message->failed || message->rest.size == 0) {
        return false;
    }
    uint64_t tag = 0;
    message->number = 0;
    message->bytes = (bg_bytes){0};
    message->failed = !take_varint(&message->rest, &tag) || !take_value(message, tag % (1U << WIRE_BITS));
    message->field = tag >> WIRE_BITS;
    return !message->failed;
}

bool bg_message_find(bg_message *message, uint64_t field) {
    while (bg_message_next(message)) {
        if (message->field == field) {
            return true;
        }
    }
    return false;
}

bool bg_message_next_number(bg_message *message, uint64_t field) {
    while (message->bytes.size == 0) {
        if (!bg_message_find(message, field)) {
            return false;
        }
        if (!message->bytes.data) {
            return true;
        }
    }
    message->failed |= !take_varint(&message->bytes, &message->number);
    return !message->failed;
}

size_t bg_message_count(bg_bytes message, uint64_t field) {
    size_t count = 0;
    for (bg_message in = {message}; bg_message_find(&in, field);) {
        count++;
    }
    return count;
}
