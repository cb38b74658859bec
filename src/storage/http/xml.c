#include "storage/http/xml.h"

#include "base/dynamic.h"
#include "base/limits.h"
#include "base/text.h"
#include "storage/http/expat_api.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                                         \
    X(XML_ParserCreate) X(XML_ParserFree) X(XML_SetUserData) X(XML_SetElementHandler)                        \
    X(XML_SetCharacterDataHandler) X(XML_SetStartDoctypeDeclHandler) X(XML_Parse) X(XML_StopParser)
/* clang-format on */

BG_DYNAMIC_LIBRARY(expat, FUNCTIONS, "libexpat.so.1")

typedef struct builder {
    XML_Parser parser;
    bg_arena *arena;
    bg_buffer text;
    bergy_status status;
    size_t depth;
    /* At each depth, the open element and where its next child goes. The first stands above the root. */
    bg_xml *open[BG_MAX_XML_DEPTH + 1];
    const bg_xml **link[BG_MAX_XML_DEPTH + 1];
} builder;

static void stop(builder *tree, bergy_status status) {
    tree->status = status;
    (void)expat.XML_StopParser(tree->parser, false);
}

static void start_element(void *context, const char *name, const char **attributes) {
    builder *tree = context;
    if (tree->status != BERGY_OK) {
        return;
    }
    bg_xml *element = BG_NEW(tree->arena, bg_xml, 1);
    const char *own_name = bg_arena_text(tree->arena, name);
    bool is_kept = element && own_name;
    for (; is_kept && *attributes; attributes += 2) {
        is_kept = bg_properties_set(&element->attributes, tree->arena, attributes[0], attributes[1]);
    }
    if (!is_kept || tree->depth == BG_MAX_XML_DEPTH) {
        stop(tree, is_kept ? BERGY_CORRUPT : BERGY_NO_MEMORY);
        return;
    }
    element->name = own_name;
    *tree->link[tree->depth] = element;
    tree->link[tree->depth++] = &element->next;
    tree->open[tree->depth] = element;
    tree->link[tree->depth] = &element->first;
    tree->text.size = 0;
}

static void end_element(void *context, const char *name) {
    (void)name;
    builder *tree = context;
    if (tree->status != BERGY_OK) {
        return;
    }
    bg_xml *element = tree->open[tree->depth--];
    element->text = element->first || tree->text.size == 0
                        ? ""
                        : bg_arena_copy(tree->arena, tree->text.data, tree->text.size);
    if (!element->text || tree->text.failed) {
        stop(tree, BERGY_NO_MEMORY);
    }
}

static void add_text(void *context, const char *text, int size) {
    bg_buffer_append(&((builder *)context)->text, text, (size_t)size);
}

/* Its entities could expand without bound. */
static void refuse_document_type(void *context, const char *name, const char *system_id,
                                 const char *public_id, int has_subset) {
    (void)name;
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    stop(context, BERGY_CORRUPT);
}

bergy_status bg_xml_parse(bg_bytes text, bg_arena *arena, const bg_xml **root, bergy_error *error) {
    if (!has_expat()) {
        return BG_FAIL_WITHOUT_LIBRARY(error, "reading XML", "libexpat.so.1", "libexpat1");
    }
    builder tree = {expat.XML_ParserCreate(NULL), arena, .link = {root}};
    BG_TRY_ALLOC(tree.parser, error);
    expat.XML_SetUserData(tree.parser, &tree);
    expat.XML_SetElementHandler(tree.parser, start_element, end_element);
    expat.XML_SetCharacterDataHandler(tree.parser, add_text);
    expat.XML_SetStartDoctypeDeclHandler(tree.parser, refuse_document_type);

    text = bg_trim(text);
    const bool is_parsed =
        text.size > 0 && text.size <= INT32_MAX &&
        expat.XML_Parse(tree.parser, (const char *)text.data, (int)text.size, true) == XML_STATUS_OK;
    expat.XML_ParserFree(tree.parser);
    bg_buffer_release(&tree.text);
    BG_TRY_ALLOC(tree.status != BERGY_NO_MEMORY, error);
    return is_parsed && tree.status == BERGY_OK ? BERGY_OK
                                                : BG_FAIL(error, BERGY_CORRUPT, "the reply is not plain XML");
}

const bg_xml *bg_xml_child(const bg_xml *parent, const char *name) {
    const bg_xml *child = parent ? parent->first : NULL;
    while (child && strcmp(child->name, name) != 0) {
        child = child->next;
    }
    return child;
}

const char *bg_xml_child_text(const bg_xml *parent, const char *name) {
    const bg_xml *child = bg_xml_child(parent, name);
    return child ? child->text : NULL;
}

void bg_xml_append_element(bg_buffer *out, const char *name, const char *text) {
    bg_buffer_append_format(out, "<%s>", name);
    for (; *text; text++) {
        if (strchr("<>&\"'\r\n\t", *text)) {
            bg_buffer_append_format(out, "&#%d;", *text);
        } else {
            bg_buffer_append(out, text, 1);
        }
    }
    bg_buffer_append_format(out, "</%s>", name);
}
