#include "catalog/connections.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "storage/http/http.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define CONNECT_TIMEOUT_MS 10000
/* A request may wait for another writer's lock. */
#define REQUEST_TIMEOUT_MS 120000

bergy_status bg_connections_configure(bg_connections *connections, const bergy_properties *properties,
                                      bergy_error *error) {
    bg_http_settings settings = {0};
    BG_TRY(bg_http_settings_read(properties, "", &settings, error));
    connections->connect_timeout_ms =
        settings.connect_timeout_ms ? settings.connect_timeout_ms : CONNECT_TIMEOUT_MS;
    connections->request_timeout_ms =
        settings.stall_timeout_ms ? settings.stall_timeout_ms : REQUEST_TIMEOUT_MS;
    return BERGY_OK;
}

bg_connection *bg_connections_take(bg_connections *connections) {
    for (size_t i = 0; i < BG_MOST_IDLE_CONNECTIONS; i++) {
        bg_connection *connection = atomic_exchange(&connections->idle[i], NULL);
        /* A child forgets its parent's, since closing one would end it for the parent too. */
        if (connection && connection->owner == getpid()) {
            return connection;
        }
    }
    return NULL;
}

void bg_connections_keep(bg_connections *connections, bg_connection *connection) {
    if (!connection) {
        return;
    }
    connection->owner = getpid();
    for (size_t i = 0; i < BG_MOST_IDLE_CONNECTIONS; i++) {
        bg_connection *none = NULL;
        if (atomic_compare_exchange_strong(&connections->idle[i], &none, connection)) {
            return;
        }
    }
    connection->close(connection);
}

void bg_connections_close(bg_connections *connections) {
    for (bg_connection *connection; (connection = bg_connections_take(connections));) {
        connection->close(connection);
    }
}

bool bg_socket_wait(int socket, short events, int64_t deadline_ms) {
    for (const int64_t start_ms = bg_clock_steady_ms();;) {
        const int64_t left_ms = deadline_ms - bg_clock_steady_ms();
        struct pollfd wanted = {socket, events};
        const int ready = poll(&wanted, 1, left_ms < 0 ? 0 : (int)BG_MIN(left_ms, BG_CANCEL_POLL_MS));
        const bool may_go_on = ready == 0 ? left_ms > BG_CANCEL_POLL_MS : ready < 0 && errno == EINTR;
        if (!may_go_on || bg_cancel_ends_wait(start_ms)) {
            return ready > 0;
        }
    }
}
