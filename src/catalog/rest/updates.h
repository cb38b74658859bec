/* A commit in the REST protocol's terms, worked out from its base and its draft. A base with no file is a
 * staged table, which the commit creates. */
#ifndef BG_CATALOG_REST_UPDATES_H
#define BG_CATALOG_REST_UPDATES_H

#include "spec/metadata.h"

/* Each writes its member of a commit request. */
void bg_rest_put_requirements(bg_buffer *out, const bergy_metadata *base, const bergy_metadata *draft);
void bg_rest_put_updates(bg_buffer *out, const bergy_metadata *base, const bergy_metadata *draft);

#endif
