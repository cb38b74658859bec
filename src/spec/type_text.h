/* Types as people write them: "long", "list<string>", "struct<x: int not null, y: map<string, date>>". */
#ifndef BG_SPEC_TYPE_TEXT_H
#define BG_SPEC_TYPE_TEXT_H

#include "spec/type.h"

/* Also takes the spec's JSON form. Nested fields get ids that only tell them apart. */
bergy_status bg_type_from_text(const char *text, bg_arena *arena, const bg_type **type, bergy_error *error);

#endif
