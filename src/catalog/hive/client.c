#include "catalog/hive/client.h"

#include "base/clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SCHEME "thrift://"
#define DEFAULT_PORT 9083
#define UNDECLARED_KIND 2
#define UNKNOWN_METHOD 1

typedef struct bg_hive_connection {
    bg_connection base;
    int socket;
    const bg_host *host;
    int64_t deadline_ms;
    size_t start; /* of what was received and not yet read */
    size_t end;
    uint8_t received[16 * BG_KIB];
} hive_connection;

static bergy_status refuse_unsupported(const bergy_properties *properties, bergy_error *error) {
    static const bg_property features[] = {
        {"hive.kerberos-authentication", "Kerberos"},
        {"hive.metastore.sasl.enabled", "Kerberos"},
        {"hive.metastore.use.SSL", "TLS"},
        {"hive.metastore.thrift.framed.transport.enabled", "Framing"},
        {"hive.metastore.thrift.compact.protocol.enabled", "The compact protocol"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(features); i++) {
        bool is_wanted = false;
        BG_TRY(bg_properties_get_bool(properties, features[i].key, &is_wanted, error));
        if (is_wanted) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "%s is not supported for the Hive Metastore (%s)",
                           features[i].value, features[i].key);
        }
    }
    return BERGY_OK;
}

static const char *find_own_name(bg_arena *arena) {
    const char *name = getenv("HADOOP_USER_NAME");
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[4 * BG_KIB];
    if (!name && getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found) == 0 && found) {
        name = found->pw_name;
    }
    return bg_arena_text(arena, name ? name : "anonymous");
}

bergy_status bg_hive_server_configure(bg_hive_server *server, const char *uris,
                                      const bergy_properties *properties, bg_arena *arena,
                                      bergy_error *error) {
    BG_TRY(refuse_unsupported(properties, error));
    char *rest = bg_arena_text(arena, uris);
    BG_TRY_ALLOC(rest, error);
    while (rest) {
        const char *uri = strsep(&rest, ",");
        const char *host = bg_text_after(uri + strspn(uri, " "), SCHEME);
        if (!host || strcspn(host, ":/ ") == 0 || strchr(host, '@')) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "a Hive Metastore's URIs must have the form " SCHEME
                           "host:port, set apart by commas");
        }
        BG_TRY(bg_hosts_add(&server->hosts, bg_bytes_of(host, strcspn(host, "/? ")), arena, error));
        bg_host *added = &server->hosts.items[server->hosts.count - 1];
        added->port = added->port ? added->port : DEFAULT_PORT;
    }

    const char *ugi = bergy_properties_get(properties, "ugi");
    if (ugi && *ugi) {
        const size_t size = strcspn(ugi, ":");
        server->user = bg_arena_copy(arena, ugi, size);
        server->groups = ugi + size + (ugi[size] == ':');
    } else {
        server->user = find_own_name(arena);
    }
    BG_TRY_ALLOC(server->user, error);
    return bg_connections_configure(&server->connections, properties, error);
}

static bergy_status fail_with_code(int code, bergy_error *error) {
    char text[128];
    return BG_FAIL(error, BERGY_IO_FAILED, "%s", strerror_r(code, text, sizeof text));
}

/* After a call that moved no bytes: succeeds when it is worth another try. */
static bergy_status await(const hive_connection *connection, short events, bergy_error *error) {
    if (errno != EAGAIN && errno != EINTR) {
        return fail_with_code(errno, error);
    }
    return bg_socket_wait(connection->socket, events, connection->deadline_ms)
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED,
                         "no answer in time (see connect-timeout and request-timeout)");
}

static bergy_status send_all(const hive_connection *connection, bg_bytes bytes, bergy_error *error) {
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t sent = send(connection->socket, bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
        if (sent < 0) {
            BG_TRY(await(connection, POLLOUT, error));
        } else {
            done += (size_t)sent;
        }
    }
    return BERGY_OK;
}

static bergy_status receive(void *context, void *to, size_t size, bergy_error *error) {
    hive_connection *connection = context;
    for (size_t done = 0;;) {
        const size_t part = BG_MIN(size - done, connection->end - connection->start);
        memcpy((uint8_t *)to + done, connection->received + connection->start, part);
        connection->start += part;
        done += part;
        if (done == size) {
            return BERGY_OK;
        }

        const ssize_t count = recv(connection->socket, connection->received, sizeof connection->received, 0);
        if (count == 0) {
            return BG_FAIL(error, BERGY_IO_FAILED,
                           "the server closed the connection, as it also does if it needs Kerberos or TLS, "
                           "which are not supported");
        }
        if (count < 0) {
            BG_TRY(await(connection, POLLIN, error));
        }
        connection->start = 0;
        connection->end = count < 0 ? 0 : (size_t)count;
    }
}

static void close_connection(bg_connection *connection) {
    close(((hive_connection *)connection)->socket);
    bg_free(connection);
}

static void disconnect(bg_hive_client *client) {
    close_connection(&client->connection->base);
    client->connection = NULL;
}

/* Returns an errno. */
static int connect_socket(const struct addrinfo *address, int64_t timeout_ms, int *opened) {
    *opened = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*opened < 0) {
        return errno;
    }
    int code = connect(*opened, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    socklen_t size = sizeof code;
    if (code == EINPROGRESS && (!bg_socket_wait(*opened, POLLOUT, bg_clock_steady_ms() + timeout_ms) ||
                                getsockopt(*opened, SOL_SOCKET, SO_ERROR, &code, &size) != 0)) {
        code = ETIMEDOUT;
    }
    if (code != 0) {
        close(*opened);
        return code;
    }
    (void)setsockopt(*opened, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    (void)setsockopt(*opened, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    (void)setsockopt(*opened, IPPROTO_TCP, TCP_KEEPIDLE, &(int){60}, sizeof(int));
    return 0;
}

static bergy_status connect_host(bg_hive_client *client, const bg_host *host, bergy_error *error) {
    char port[sizeof "-2147483648"];
    (void)snprintf(port, sizeof port, "%d", host->port);
    struct addrinfo *addresses;
    int code = getaddrinfo(host->name, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (code != 0) {
        return BG_FAIL(error, BERGY_IO_FAILED, "%s", gai_strerror(code));
    }
    int opened = -1;
    code = EHOSTUNREACH;
    for (const struct addrinfo *address = addresses; address && code != 0; address = address->ai_next) {
        code = connect_socket(address, client->server->connections.connect_timeout_ms, &opened);
    }
    freeaddrinfo(addresses);
    if (code != 0) {
        return fail_with_code(code, error);
    }

    client->connection = bg_malloc(sizeof *client->connection);
    if (!client->connection) {
        close(opened);
        return BG_FAIL_MEMORY(error);
    }
    *client->connection = (hive_connection){{close_connection}, opened, host};
    return BERGY_OK;
}

static bergy_status check_reply(const bg_hive_method *method, const bg_rpc_value *reply, bool is_undeclared,
                                bergy_error *error) {
    const bergy_status unforeseen = method->is_repeatable ? BERGY_IO_FAILED : BERGY_COMMIT_UNKNOWN;
    if (is_undeclared && bg_rpc_number(reply, UNDECLARED_KIND, BG_RPC_I32) == UNKNOWN_METHOD) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the server lacks this call; Hive 2.3 or later is needed");
    }
    const bg_rpc_value *exception = is_undeclared ? reply : reply->first;
    if (!exception || (!is_undeclared && exception->id == HIVE_RESULT)) {
        return BERGY_OK;
    }
    bergy_status status = unforeseen;
    if (!is_undeclared && exception->id > 0 && exception->id <= BG_HIVE_MOST_EXCEPTIONS) {
        status = method->failures[exception->id - 1] ? method->failures[exception->id - 1] : BERGY_IO_FAILED;
    }
    const char *message = bg_rpc_text(exception, HIVE_CONTENT);
    return BG_FAIL(error, status, "%s", message ? message : "it failed, and the server gave no reason");
}

/* It disconnects where there was no whole reply. */
static bergy_status exchange(bg_hive_client *client, const bg_hive_method *method,
                             const bg_rpc_value *arguments, int64_t timeout_ms, bg_rpc_value **reply,
                             bergy_error *error) {
    hive_connection *connection = client->connection;
    connection->deadline_ms = bg_clock_steady_ms() + timeout_ms;
    bg_buffer request = {0};
    bergy_status status = bg_rpc_write_call(&request, method->name, arguments, error);
    if (status == BERGY_OK) {
        status = send_all(connection, bg_buffer_bytes(&request), error);
    }
    bg_buffer_release(&request);

    bool is_undeclared = false;
    if (status == BERGY_OK) {
        status = bg_rpc_read_reply((bg_rpc_source){receive, connection}, method->name, &client->memory, reply,
                                   &is_undeclared, error);
        status = status == BERGY_OK || method->is_repeatable ? status : BERGY_COMMIT_UNKNOWN;
    }
    if (status != BERGY_OK) {
        if (error) {
            error->status = status;
        }
        disconnect(client);
        return status;
    }
    return check_reply(method, *reply, is_undeclared, error);
}

static void put_identity(bg_hive_client *client, bg_rpc_value *arguments) {
    bg_rpc_set_text(arguments, HIVE_FIRST, client->server->user);
    bg_rpc_value *groups = bg_rpc_set_list(arguments, HIVE_SECOND, BG_RPC_STRING);
    char *rest = bg_arena_text(client->memory.arena, client->server->groups);
    client->memory.failed |= !rest;
    while (rest && *rest) {
        bg_rpc_set_text(groups, 0, strsep(&rest, ",:"));
    }
}

/* A server that accepts and then fails, as one with Kerberos does, must do so before anything is in doubt. */
static bergy_status greet(bg_hive_client *client, bergy_error *error) {
    const bool has_identity = client->server->groups;
    const bg_hive_method method = {has_identity ? "set_ugi" : "getVersion", true};
    bg_rpc_value *arguments = bg_hive_arguments(client);
    if (has_identity) {
        put_identity(client, arguments);
    }
    bg_rpc_value *reply;
    const bergy_status status =
        exchange(client, &method, arguments, client->server->connections.connect_timeout_ms, &reply, error);
    if (status == BERGY_OK || !client->connection) {
        return status;
    }
    if (!has_identity) {
        return BERGY_OK; /* a refusal is an answer too */
    }
    disconnect(client);
    return status;
}

static bergy_status connect_any(bg_hive_client *client, bergy_error *error) {
    const bg_hosts *hosts = &client->server->hosts;
    bergy_status status = BERGY_IO_FAILED;
    for (size_t i = 0; i < hosts->count && status == BERGY_IO_FAILED; i++) {
        status = connect_host(client, &hosts->items[i], error);
        if (status == BERGY_OK) {
            status = greet(client, error);
        }
        if (status != BERGY_OK) {
            bg_error_add_context(error, "cannot reach the Hive Metastore at %s:%d%s", hosts->items[i].name,
                                 hosts->items[i].port, i > 0 ? ", nor at its other URIs" : "");
        }
    }
    return status;
}

bergy_status bg_hive_call(bg_hive_client *client, const bg_hive_method *method, const bg_rpc_value *arguments,
                          bg_rpc_value **reply, bergy_error *error) {
    if (!client->connection) {
        client->connection = (hive_connection *)bg_connections_take(&client->server->connections);
    }
    /* Between calls a server has nothing to say but goodbye. */
    if (client->connection && bg_socket_wait(client->connection->socket, POLLIN, 0)) {
        disconnect(client);
    }

    for (bool may_be_stale = client->connection;; may_be_stale = false) {
        if (!client->connection) {
            BG_TRY(connect_any(client, error));
        }
        const bg_host *host = client->connection->host;
        bg_rpc_value *unwanted;
        const bergy_status status =
            exchange(client, method, arguments, client->server->connections.request_timeout_ms,
                     reply ? reply : &unwanted, error);
        if (status == BERGY_IO_FAILED && !client->connection && may_be_stale) {
            continue;
        }
        if (status != BERGY_OK) {
            bg_error_add_context(error, "%s on the Hive Metastore at %s:%d", method->name, host->name,
                                 host->port);
        }
        return status;
    }
}

void bg_hive_client_release(bg_hive_client *client) {
    bg_connections_keep(&client->server->connections, (bg_connection *)client->connection);
    client->connection = NULL;
}
