#include "format/variant/digest.h"

#include "base/limits.h"
#include "base/siphash.h"
#include "format/variant/encoding.h"
#include "spec/arrow_schema.h"

static bg_uint128 join(bg_uint128 first, bg_uint128 second) {
    const bg_uint128 both[] = {first, second};
    return bg_siphash128(bg_bytes_of(both, sizeof both));
}

/* Shredding may store an exact number in any type that holds it. */
static bg_uint128 digest_of_primitive(const bg_variant *value) {
    const bool is_integer = value->type >= BG_VARIANT_INT8 && value->type <= BG_VARIANT_INT64;
    if (!is_integer && !bg_variant_is_decimal(value->type)) {
        return join(value->type, bg_siphash128(value->content));
    }
    bg_int128 number = bg_variant_exact_number(value);
    int scale = is_integer ? 0 : value->scale;
    for (; scale > 0 && number % 10 == 0; scale--) {
        number /= 10;
    }
    return join(BG_VARIANT_DECIMAL16, join((bg_uint128)number, (bg_uint128)scale));
}

/* Members are summed, each with its name or place, so that the order in which they are stored is no matter.
 */
static bergy_status find_digest(const bg_variant_names *names, bg_variant *value, int depth,
                                bg_uint128 *digest) {
    if (value->type < BG_VARIANT_OBJECT) {
        *digest = digest_of_primitive(value);
        return BERGY_OK;
    }
    bg_uint128 sum = 0;
    for (size_t i = 0; i < value->member_count; i++) {
        bg_bytes name = bg_bytes_of(&i, sizeof i);
        bg_variant member;
        bg_uint128 own = 0;
        BG_TRY(depth < BG_MAX_VARIANT_DEPTH ? bg_variant_take_member(value, i, &member, NULL)
                                            : BERGY_UNSUPPORTED);
        BG_TRY(value->type == BG_VARIANT_OBJECT
                   ? bg_variant_name(names, bg_variant_member_id(value, i), &name, NULL)
                   : BERGY_OK);
        BG_TRY(find_digest(names, &member, depth + 1, &own));
        sum += join(bg_siphash128(name), own);
    }
    *digest = join(value->type, sum);
    return BERGY_OK;
}

/* One that cannot be taken apart stands for its bytes. */
static bg_uint128 digest_of_row(const bg_column *variants, size_t row) {
    const bg_bytes metadata = bg_column_bytes_at(&variants->children[BG_VARIANT_METADATA_PART], row);
    const bg_bytes encoded = bg_column_bytes_at(&variants->children[BG_VARIANT_VALUE_PART], row);
    bg_variant_names names;
    bg_variant value;
    bg_uint128 digest = 0;
    const bool is_sound = bg_variant_names_open(metadata, &names, NULL) == BERGY_OK &&
                          bg_variant_open(encoded, &value, NULL) == BERGY_OK &&
                          find_digest(&names, &value, 0, &digest) == BERGY_OK;
    return is_sound ? digest : join(bg_siphash128(metadata), bg_siphash128(encoded));
}

bergy_status bg_view_variants_as_digests(const bg_arrow_field *type, const bg_column *column, bg_arena *arena,
                                         bg_column *view, bergy_error *error) {
    *view = *column;
    if (bg_arrow_is_variant(type)) {
        bg_uint128 *digests = BG_NEW(arena, bg_uint128, column->length);
        BG_TRY_ALLOC(digests, error);
        for (size_t row = 0; row < column->length; row++) {
            digests[row] = bg_column_is_valid(column, row) ? digest_of_row(column, row) : 0;
        }
        *view = (bg_column){BG_LAYOUT_FIXED,    sizeof *digests,  column->length,
                            column->null_count, column->validity, .values = digests};
        return BERGY_OK;
    }

    view->children = BG_NEW(arena, bg_column, column->child_count);
    BG_TRY_ALLOC(view->children, error);
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_view_variants_as_digests(&type->children[i], &column->children[i], arena,
                                           &view->children[i], error));
    }
    return BERGY_OK;
}
