/* The XML of stores' replies, parsed by expat into a tree in an arena. */
#ifndef BG_STORAGE_HTTP_XML_H
#define BG_STORAGE_HTTP_XML_H

#include "base/properties.h"

typedef struct bg_xml {
    const char *name;
    const char *text; /* "" for an element with children */
    bergy_properties attributes;
    const struct bg_xml *first;
    const struct bg_xml *next;
} bg_xml;

/* Bad syntax, or a document type, is BERGY_CORRUPT. White space before the declaration is passed over. */
bergy_status bg_xml_parse(bg_bytes text, bg_arena *arena, const bg_xml **root, bergy_error *error);

/* The first child of that name, and its text. NULL when there is none, or `parent` is NULL. */
const bg_xml *bg_xml_child(const bg_xml *parent, const char *name);
const char *bg_xml_child_text(const bg_xml *parent, const char *name);

/* Appends <name>text</name>, escaped. */
void bg_xml_append_element(bg_buffer *out, const char *name, const char *text);

#endif
