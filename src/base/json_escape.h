/* The escapes of JSON's strings. */
#ifndef BG_BASE_JSON_ESCAPE_H
#define BG_BASE_JSON_ESCAPE_H

#include "base/buffer.h"

/* Appends what the escape at the start of `from` stands for. Returns its size, or 0 when it is invalid. */
size_t bg_json_append_unescaped(bg_buffer *text, bg_bytes from);

#endif
