/* The names of the branches that audits stage on. Iceberg dates a ref by its snapshot, which on a quiet table
 * is old, so these carry the time of their creation: bergy-audit-<milliseconds since 1970>-<UUID>. */
#ifndef BG_COMMIT_AUDIT_BRANCH_H
#define BG_COMMIT_AUDIT_BRANCH_H

#include "base/arena.h"

#define BG_AUDIT_BRANCH_PREFIX "bergy-audit-"

bergy_status bg_audit_branch_name(bg_arena *arena, const char **name, bergy_error *error);

/* False for any other name. */
bool bg_audit_branch_parse(const char *name, int64_t *created_ms);

#endif
