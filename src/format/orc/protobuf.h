/* Reads the fields of a Protocol Buffers message, in which ORC keeps its metadata. */
#ifndef BG_FORMAT_ORC_PROTOBUF_H
#define BG_FORMAT_ORC_PROTOBUF_H

#include "base/bytes.h"

typedef struct bg_message {
    bg_bytes rest;
    bool failed;

    /* The current field. A number has no `bytes.data`; a double is its bits. */
    uint64_t field;
    uint64_t number;
    bg_bytes bytes;
} bg_message;

/* Moves to the next field. False at the end, or once the message has failed. */
bool bg_message_next(bg_message *message);

/* Moves to the next field with that number. */
bool bg_message_find(bg_message *message, uint64_t field);

/* Takes the next of a repeated field's numbers, which may be packed or not, into `number`. */
bool bg_message_next_number(bg_message *message, uint64_t field);

size_t bg_message_count(bg_bytes message, uint64_t field);

#endif
