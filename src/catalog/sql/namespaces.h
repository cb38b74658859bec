/* Namespaces of the SQL catalog. They are stored dotted. One exists while it, or one under it, has a table or
 * a property. */
#ifndef BG_CATALOG_SQL_NAMESPACES_H
#define BG_CATALOG_SQL_NAMESPACES_H

#include "catalog/sql/query.h"

bergy_status bg_sql_require_namespace(bg_sql_query *subject);
bergy_status bg_sql_write_properties(bg_sql_query *subject, const bergy_properties *updates,
                                     const char *const *removals, size_t removal_count);
bergy_status bg_sql_add_child(const bg_name *parent, bg_bytes child, bergy_names *names, bergy_error *error);

void bg_sql_fill_namespace_calls(bg_catalog_kind *kind);

#endif
