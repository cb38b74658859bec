/* Locations: URLs and bare paths. A stored location is a literal key, and is never percent-decoded. */
#ifndef BG_STORAGE_LOCATION_H
#define BG_STORAGE_LOCATION_H

#include "base/arena.h"

/* The path inside a bare path, file:/x, file:///x or file://localhost/x. NULL for any other scheme. */
const char *bg_location_local_path(const char *location);

/* The same text for the spellings of one local file. */
static inline const char *bg_location_key(const char *location) {
    const char *path = bg_location_local_path(location);
    return path ? path : location;
}

/* These return NULL when out of memory. */

/* With exactly one slash between. */
char *bg_location_join(bg_arena *arena, const char *folder, const char *name);
char *bg_location_without_trailing_slash(bg_arena *arena, const char *location);

/* The same text for all names of one file: a local one's real path, s3 for s3a and s3n, and Azure's dfs for
 * blob. A local file that cannot be found keeps its path. It may point into `location`. */
const char *bg_location_resolve(bg_arena *arena, const char *location);

/* What follows the scheme and the host. */
const char *bg_location_path(const char *location);

/* Makes a relative local location absolute, as a file:// URL. Others stay as they are. */
bergy_status bg_location_absolute(const char *location, bg_arena *arena, const char **absolute,
                                  bergy_error *error);

/* What follows the last slash. */
const char *bg_location_name(const char *location);

/* Whether it has "." or ".." between slashes or backslashes, which servers and proxies may resolve. */
bool bg_path_has_dot_segment(const char *path);

/* True when `location` lies under `folder`, with no ".." to lead out again. */
bool bg_location_is_inside(const char *location, const char *folder);

#endif
