/* The views of a REST catalog: the members of bg_table_service that have these names. */
#ifndef BG_CATALOG_REST_VIEWS_H
#define BG_CATALOG_REST_VIEWS_H

#include "catalog/service.h"

bergy_status bg_rest_load_view(bg_session *session, const bg_name *name, bergy_view **view,
                               bergy_error *error);
bergy_status bg_rest_create_view(bg_session *session, const bg_name *name, const bg_view_draft *draft,
                                 bergy_view **view, bergy_error *error);
bergy_status bg_rest_register_view(bg_session *session, const bg_name *name, const char *file,
                                   bergy_view **view, bergy_error *error);

#endif
