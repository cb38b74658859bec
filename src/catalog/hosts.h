/* The hosts in a catalog's URI. */
#ifndef BG_CATALOG_HOSTS_H
#define BG_CATALOG_HOSTS_H

#include "base/arena.h"

typedef struct bg_host {
    const char *name; /* decoded, and without an IPv6 address's brackets; may be empty */
    int port;         /* 0 when not given */
} bg_host;

typedef struct bg_hosts {
    bg_host *items;
    size_t count;
} bg_hosts;

/* Adds each of "host:port,[::1]:port,host". The error quotes nothing, since a password may have strayed in.
 */
bergy_status bg_hosts_add(bg_hosts *hosts, bg_bytes text, bg_arena *arena, bergy_error *error);

/* NULL when out of memory. */
const char *bg_decode_uri_part(bg_bytes encoded, bg_arena *arena);

#endif
