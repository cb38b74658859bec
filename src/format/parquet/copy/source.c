#include "format/parquet/copy/source.h"

#include "spec/arrow_schema.h"

#define READ_AHEAD ((int64_t)(256 * BG_KIB))

static const bg_stored_field *find_child(const bg_stored_field *parent, int32_t id) {
    for (size_t i = 0; i < parent->child_count; i++) {
        if (parent->children[i].has_field_id && parent->children[i].element->field_id == id) {
            return &parent->children[i];
        }
    }
    return NULL;
}

/* A shredded variant has a third part. */
static const bg_stored_field *find_variant_part(const bg_stored_field *group, const char *name) {
    for (size_t i = 0; group->child_count == BG_VARIANT_PART_COUNT && i < group->child_count; i++) {
        if (strcmp(group->children[i].name, name) == 0) {
            return &group->children[i];
        }
    }
    return NULL;
}

static bg_stored_kind kind_of(const bg_type *type) {
    switch (type->id) {
    case BG_STRUCT:
    case BG_VARIANT:
        return BG_STORED_STRUCT;
    case BG_LIST:
        return BG_STORED_LIST;
    case BG_MAP:
        return BG_STORED_MAP;
    default:
        return BG_STORED_LEAF;
    }
}

static const bg_stored_field *follow_steps(const bg_parquet_leaf *leaf, const bg_type *type,
                                           const bg_stored_field *stored) {
    for (const bg_leaf_step *step = leaf->steps; step < leaf->steps + leaf->step_count; step++) {
        if (stored->kind != kind_of(type)) {
            return NULL;
        }
        if (type->id == BG_VARIANT) {
            stored = find_variant_part(stored, step->name);
        } else {
            stored = find_child(stored, type->fields[step->child].id);
            type = type->fields[step->child].type;
        }
        if (!stored || (stored->is_optional && !step->is_optional)) {
            return NULL;
        }
    }
    return stored->kind == BG_STORED_LEAF ? stored : NULL;
}

static bool has_same_values(const bg_parquet_leaf *leaf, const bg_stored_field *stored) {
    const bg_type *type = leaf->field->type;
    const bg_arrow_field found = bg_stored_leaf_type(stored);
    const bg_arrow_type wanted = type->id == BG_VARIANT ? BG_ARROW_BINARY : bg_arrow_type_of(type);
    return stored->element->type == (int32_t)leaf->physical_type &&
           (leaf->width == 0 || bg_stored_width(stored) == leaf->width) && found.type == wanted &&
           found.scale == type->scale && found.precision <= type->precision &&
           found.per_second == bg_type_per_second(type);
}

/* A column with no id might be any, by the name mapping. */
static bool is_missing(const bg_stored_field *root, const bergy_field *column) {
    for (size_t i = 0; i < root->child_count; i++) {
        if (!root->children[i].has_field_id) {
            return false;
        }
    }
    return !find_child(root, column->id);
}

bergy_status bg_match_leaves(const bg_parquet_layout *layout, const bg_type *schema,
                             const bg_stored_schema *file, const bg_stored_field **stored,
                             bergy_error *error) {
    for (size_t i = 0; i < layout->leaf_count; i++) {
        const bg_parquet_leaf *leaf = &layout->leaves[i];
        const bergy_field *column = &schema->fields[leaf->steps[0].child];
        stored[i] = follow_steps(leaf, schema, &file->root);
        if (stored[i] ? !has_same_values(leaf, stored[i])
                      : column->required || !is_missing(&file->root, column)) {
            return BG_FAIL_UNCOPYABLE(error, "a column is stored in another form");
        }
    }
    return BERGY_OK;
}

bool bg_page_suits(const bg_chunk_reader *from, const bg_page *page, const bg_parquet_leaf *leaf) {
    const bg_page_header *header = &page->header;
    if (from->codec != leaf->options->codec) {
        return false;
    }
    if (header->type == BG_PAGE_DICTIONARY) {
        return header->encoding == BG_ENCODING_PLAIN || header->encoding == BG_ENCODING_PLAIN_DICTIONARY;
    }

    const bool has_usual_levels = (!leaf->max_definition || header->definition_encoding == BG_ENCODING_RLE) &&
                                  (!leaf->max_repetition || header->repetition_encoding == BG_ENCODING_RLE);
    return (header->type == BG_PAGE_DATA_V2 || has_usual_levels) &&
           from->leaf->valid_level == leaf->max_definition &&
           (header->encoding == BG_ENCODING_PLAIN || bg_page_has_codes(page) ||
            (leaf->is_nearly_sequential && header->encoding == BG_ENCODING_DELTA_BINARY_PACKED));
}

bergy_status bg_page_carry_over(bg_chunk_reader *from, const bg_page *page, bg_written_page *to,
                                bergy_error *error) {
    const bg_file_range range = {page->offset, bg_page_end(page) - page->offset};
    const int64_t rest = from->metadata->pages.offset + from->metadata->pages.size - bg_page_end(page);
    BG_TRY(bg_parquet_file_fetch(from->file, range, BG_MIN(rest, READ_AHEAD), &from->window, error));

    to->type = (bg_page_type)page->header.type;
    to->encoding = (bg_encoding)page->header.encoding;
    const size_t uncompressed_size = (size_t)(page->body_offset - page->offset) + (size_t)page->header.size;
    return bg_page_adopt(to, bg_window_part(&from->window, range), uncompressed_size, error);
}

bergy_status bg_dictionary_carry_over(bg_chunk_reader *from, bg_chunk_writer *to, bool *suits,
                                      bergy_error *error) {
    bg_page page = {0};
    BG_TRY(bg_chunk_reader_read_header(from, from->metadata->pages.offset, &page, error));
    const bool is_there = page.header.type == BG_PAGE_DICTIONARY;
    *suits = !is_there || bg_page_suits(from, &page, to->leaf);
    if (!is_there || !*suits) {
        return BERGY_OK;
    }

    BG_TRY(bg_chunk_add_dictionary_page(to, (size_t)page.header.value_count, error));
    return bg_page_carry_over(from, &page, to->dictionary_page, error);
}
