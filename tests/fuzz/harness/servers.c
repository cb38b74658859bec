#include "fuzz/harness/servers.h"

#include "catalog/database/database.h"
#include "fuzz/harness/fuzz.h"
#include "storage/http/exchange.h"
#include "storage/http/reply.h"

#include <netdb.h>
#include <pthread.h>
#include <sys/eventfd.h>

/* A reply that starts so is lost on its way. */
#define LOST_MARK '!'
#define BODY_PIECE_SIZE ((size_t)100)

/* A store asks from several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bg_bytes waiting;
static bg_bytes unreceived;

void fuzz_put_replies(bg_bytes replies) {
    waiting = replies;
}

void fuzz_forget_replies(void) {
    waiting = unreceived = (bg_bytes){0};
}

static bg_bytes take_reply(void) {
    pthread_mutex_lock(&lock);
    const bg_bytes reply = fuzz_take_part(&waiting);
    pthread_mutex_unlock(&lock);
    return reply;
}

static bg_bytes take_front(bg_bytes *from, size_t most) {
    const bg_bytes front = bg_bytes_of(from->data, BG_MIN(most, from->size));
    *from = bg_bytes_of(from->data + front.size, from->size - front.size);
    return front;
}

static bergy_status deliver(bg_bytes text, bg_http_reply *reply, bergy_error *error) {
    for (bool is_head = true; is_head && text.size > 0;) {
        const uint8_t *end = memchr(text.data, '\n', text.size);
        const bg_bytes line = take_front(&text, end ? (size_t)(end - text.data) + 1 : text.size);
        BG_TRY(bg_http_reply_add_header(reply, line, error));
        is_head = line.size > 1;
    }
    while (text.size > 0) {
        BG_TRY(bg_http_reply_add_body(reply, take_front(&text, BODY_PIECE_SIZE), error));
    }
    return bg_http_reply_finish(reply, error);
}

/* These are all the library's ways to a server. */
FUZZ_STAND_IN(bg_http_exchange);
FUZZ_STAND_IN(bg_database_catalog_open);
FUZZ_STAND_IN(getaddrinfo);
FUZZ_STAND_IN(freeaddrinfo);
FUZZ_STAND_IN(socket);
FUZZ_STAND_IN(connect);
FUZZ_STAND_IN(send);
FUZZ_STAND_IN(recv);

bergy_status stand_in_bg_http_exchange(const bg_http_request *request, const bg_http_settings *settings,
                                       const bg_http_attempt *attempt, bg_http_response *response,
                                       bg_http_mishap *mishap, bergy_error *error) {
    (void)settings;
    fuzz_touch_text(attempt->url);
    fuzz_touch(attempt->body);
    for (size_t i = 0; i < attempt->headers.count; i++) {
        fuzz_touch_text(attempt->headers.items[i].value);
    }

    const bg_bytes text = take_reply();
    *mishap = text.size > 0 ? BG_HTTP_BROKEN : BG_HTTP_HOPELESS;
    const bergy_status status = text.size == 0 || text.data[0] == LOST_MARK
                                    ? BG_FAIL(error, BERGY_IO_FAILED, "no reply came")
                                    : deliver(text, &(bg_http_reply){response, request->range}, error);
    response->may_have_arrived = status != BERGY_OK && text.size > 0;
    return status;
}

bergy_status stand_in_bg_database_catalog_open(bergy_catalog *catalog, const char *uri, bergy_error *error) {
    (void)catalog;
    (void)uri;
    return BG_FAIL(error, BERGY_IO_FAILED, "a fuzz target reaches no database");
}

int stand_in_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                         struct addrinfo **found) {
    static struct addrinfo nowhere;
    (void)hints;
    fuzz_touch_text(host);
    fuzz_touch_text(port);
    *found = &nowhere;
    return 0;
}

void stand_in_freeaddrinfo(struct addrinfo *addresses) {
    (void)addresses;
}

/* Its user polls and closes it, so it has to be a descriptor, and one that is silent. */
int stand_in_socket(int family, int type, int protocol) {
    (void)family;
    (void)type;
    (void)protocol;
    return eventfd(0, EFD_CLOEXEC);
}

int stand_in_connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
    (void)socket;
    (void)address;
    (void)size;
    return 0;
}

ssize_t stand_in_send(int socket, const void *data, size_t size, int flags) {
    (void)socket;
    (void)flags;
    fuzz_touch(bg_bytes_of(data, size));
    unreceived = take_reply();
    return (ssize_t)size;
}

ssize_t stand_in_recv(int socket, void *to, size_t size, int flags) {
    (void)socket;
    (void)flags;
    const bg_bytes piece = take_front(&unreceived, BG_MIN(size, BODY_PIECE_SIZE));
    memcpy(to, piece.data, piece.size);
    return (ssize_t)piece.size;
}
