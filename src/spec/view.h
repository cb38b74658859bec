/* View metadata, of format version 1. Bergy makes a view's first version, and reads any. */
#ifndef BG_SPEC_VIEW_H
#define BG_SPEC_VIEW_H

#include <bergy/view.h>

#include "spec/metadata.h"

struct bergy_view {
    bg_arena arena;
    const char *file;
    const char *json;

    /* Of the current version. */
    bg_schema schema;
    bergy_view_query *queries;
    size_t query_count;
};

/* `file` is where the metadata is stored. */
bergy_status bg_view_from_json(const bg_json *root, const char *file, bergy_view **view, bergy_error *error);
bergy_status bg_view_parse(bg_bytes text, const char *file, bergy_view **view, bergy_error *error);

/* A new view. It has a UUID, a location, a schema and properties as a table does, so a table's draft holds
 * those. */
typedef struct bg_view_draft {
    const bergy_view_definition *definition;
    bergy_metadata *common;
} bg_view_draft;

/* Checks the definition, which the draft borrows. Free `common` after a failure too. */
bergy_status bg_view_define(const bergy_view_definition *definition, const char *location,
                            bg_view_draft *draft, bergy_error *error);

void bg_view_put_json(bg_buffer *out, const bg_view_draft *draft);
/* The part of that which a REST catalog takes. */
void bg_view_put_version(bg_buffer *out, const char *key, const bg_view_draft *draft);

#endif
