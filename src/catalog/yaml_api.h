/* The part of libyaml that we look up on first use. Nothing links to these names.
 * Compiled after the real <yaml.h>, any mismatch is an error. */
#ifndef BG_CATALOG_YAML_API_H
#define BG_CATALOG_YAML_API_H

#include <stddef.h>

#ifndef YAML_H
enum {
    YAML_STREAM_END_EVENT = 2,
    YAML_ALIAS_EVENT = 5,
    YAML_SCALAR_EVENT = 6,
    YAML_SEQUENCE_START_EVENT = 7,
    YAML_SEQUENCE_END_EVENT = 8,
    YAML_MAPPING_START_EVENT = 9,
    YAML_MAPPING_END_EVENT = 10,
};

typedef struct yaml_mark_s {
    size_t index;
    size_t line;
    size_t column;
} yaml_mark_t;

typedef struct yaml_event_s {
    int type;
    union {
        struct {
            unsigned char *anchor;
            unsigned char *tag;
            unsigned char *value;
            size_t length;
            int flags[3];
        } scalar;
    } data;
    yaml_mark_t start_mark;
    yaml_mark_t end_mark;
} yaml_event_t;

typedef struct yaml_parser_s {
    int error;
    const char *problem;
    size_t problem_offset;
    int problem_value;
    yaml_mark_t problem_mark;
    size_t rest[121];
} yaml_parser_t;
#endif

_Static_assert(YAML_STREAM_END_EVENT == 2 && YAML_ALIAS_EVENT == 5 && YAML_SCALAR_EVENT == 6 &&
                   YAML_SEQUENCE_START_EVENT == 7 && YAML_SEQUENCE_END_EVENT == 8 &&
                   YAML_MAPPING_START_EVENT == 9 && YAML_MAPPING_END_EVENT == 10,
               "libyaml's events");
_Static_assert(offsetof(yaml_event_t, data.scalar.value) == 3 * sizeof(size_t) &&
                   offsetof(yaml_event_t, data.scalar.length) == 4 * sizeof(size_t) &&
                   offsetof(yaml_event_t, start_mark) == 7 * sizeof(size_t) &&
                   sizeof(yaml_event_t) == 13 * sizeof(size_t),
               "libyaml's event");
_Static_assert(offsetof(yaml_parser_t, problem) == sizeof(size_t) &&
                   offsetof(yaml_parser_t, problem_mark) == 4 * sizeof(size_t) &&
                   sizeof(yaml_parser_t) <= 128 * sizeof(size_t),
               "libyaml's parser");

int yaml_parser_initialize(yaml_parser_t *parser);
void yaml_parser_delete(yaml_parser_t *parser);
void yaml_parser_set_input_string(yaml_parser_t *parser, const unsigned char *input, size_t size);
int yaml_parser_parse(yaml_parser_t *parser, yaml_event_t *event);
void yaml_event_delete(yaml_event_t *event);

#endif
