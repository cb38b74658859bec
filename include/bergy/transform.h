/* Partition transforms of single values. A transform is spelled as in the spec, such as "day" or "bucket[8]",
 * and so is a type. One that does not take the type is BERGY_INVALID_ARGUMENT. */
#ifndef BERGY_TRANSFORM_H
#define BERGY_TRANSFORM_H

#include <bergy/scan.h>

BERGY_BEGIN_DECLARATIONS

/* Free it with bergy_text_free. */
BERGY_API bergy_status bergy_transform_result_type(const char *transform, const char *type,
                                                   char **result_type, bergy_error *error);

/* The value must be one of the type's. The result's bytes are the value's, or in `scratch`. */
BERGY_API bergy_status bergy_transform_apply(const char *transform, const char *type,
                                             const bergy_literal *value,
                                             char scratch[BERGY_LITERAL_SCRATCH_SIZE], bergy_literal *result,
                                             bergy_error *error);

BERGY_END_DECLARATIONS

#endif
