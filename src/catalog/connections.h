/* Connections to a catalog's server, kept between sessions. There is no lock, so a fork can come at any time.
 */
#ifndef BG_CATALOG_CONNECTIONS_H
#define BG_CATALOG_CONNECTIONS_H

#include "base/alloc.h"
#include "base/properties.h"

#include <sys/types.h>

#define BG_MOST_IDLE_CONNECTIONS 8

/* The protocol's own state follows these fields. */
typedef struct bg_connection {
    void (*close)(struct bg_connection *connection);
    pid_t owner;
} bg_connection;

typedef struct bg_connections {
    int64_t connect_timeout_ms;
    int64_t request_timeout_ms;
    _Atomic(bg_connection *) idle[BG_MOST_IDLE_CONNECTIONS];
} bg_connections;

/* Sets the timeouts of zeroed connections from `connect-timeout` and `request-timeout`. */
bergy_status bg_connections_configure(bg_connections *connections, const bergy_properties *properties,
                                      bergy_error *error);

/* NULL when none is idle. The server may have closed it since. */
bg_connection *bg_connections_take(bg_connections *connections);
/* Or closes it, when enough are idle. NULL is safe. */
void bg_connections_keep(bg_connections *connections, bg_connection *connection);
void bg_connections_close(bg_connections *connections);

/* Waits for poll's `events` until a time of the steady clock. False when that passes. */
bool bg_socket_wait(int socket, short events, int64_t deadline_ms);

#endif
