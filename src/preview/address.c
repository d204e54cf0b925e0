#include "preview/address.h"

#include "core/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BACKLOG = 128, LARGEST_PORT = 65535, LOOPBACK_NET = 127 };

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static bool is_digits(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

/* Splits "HOST", "HOST:PORT" or "[IPV6]:PORT". The port is "" where there is none; NULL for other text. */
static const char *split(const char *text, char host[RP_HOST_BYTES]) {
    bool bracketed = *text == '[';
    text += bracketed;
    size_t length = strcspn(text, bracketed ? "]" : ":");
    if (!length || length >= RP_HOST_BYTES || (bracketed && !text[length]))
        return NULL;
    snprintf(host, RP_HOST_BYTES, "%.*s", (int)length, text);
    const char *rest = text + length + bracketed;
    return !*rest ? rest : *rest == ':' && is_digits(rest + 1) ? rest + 1 : NULL;
}

bool rp_is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == LOOPBACK_NET;
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(v6) || (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == LOOPBACK_NET);
}

bool rp_host_is_local(const char *header, const char *own) {
    char host[RP_HOST_BYTES];
    if (!header || !split(header, host))
        return false;
    socket_address v4 = {.v4.sin_family = AF_INET}, v6 = {.v6.sin6_family = AF_INET6};
    return strcasecmp(host, "localhost") == 0 || strcasecmp(host, own) == 0 ||
           (inet_pton(AF_INET, host, &v4.v4.sin_addr) == 1 && rp_is_loopback(&v4.any)) ||
           (inet_pton(AF_INET6, host, &v6.v6.sin6_addr) == 1 && rp_is_loopback(&v6.any));
}

/* The socket, or -1 and errno. */
static int open_socket(const struct addrinfo *place) {
    int descriptor = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return -1;
    /* Lets a run follow another at once. It does not let two share a port. */
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(descriptor, place->ai_addr, place->ai_addrlen) == 0 && listen(descriptor, BACKLOG) == 0)
        return descriptor;
    int failure = errno;
    close(descriptor);
    errno = failure;
    return -1;
}

static int refuse_socket(int failure, const char *host, const char *port, rp_error *error) {
    if (failure == EADDRINUSE)
        return rp_fail(error, RP_ERROR_IO,
                       "port %s of %s is in use; choose another, or 0 for any that is free", port, host);
    if (failure == EADDRNOTAVAIL)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is not an address of this machine; use one that is, or 0.0.0.0 for all", host);
    return rp_fail(error, RP_ERROR_IO, "cannot listen on port %s of %s: %s%s", port, host, strerror(failure),
                   failure == EACCES ? "; choose a port above 1023" : "");
}

static void describe(rp_listener *listener) {
    socket_address bound = {.v6 = {0}};
    getsockname(listener->socket, &bound.any, &(socklen_t){sizeof bound});
    bool v6 = bound.any.sa_family == AF_INET6;
    listener->loopback = rp_is_loopback(&bound.any);
    if (v6 ? IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr) : bound.v4.sin_addr.s_addr == INADDR_ANY)
        gethostname(listener->host, sizeof listener->host - 1);
    bool bracketed = strchr(listener->host, ':');
    snprintf(listener->origin, sizeof listener->origin, "http://%s%s%s:%d", bracketed ? "[" : "",
             listener->host, bracketed ? "]" : "", ntohs(v6 ? bound.v6.sin6_port : bound.v4.sin_port));
}

int rp_listen(const char *address, rp_listener *listener, rp_error *error) {
    *listener = (rp_listener){.socket = -1, .host = "127.0.0.1"};
    const char *port = is_digits(address) ? address : split(address, listener->host);
    int64_t number;
    if (!port || !rp_parse_integer(port, &number) || number > LARGEST_PORT)
        return rp_fail(error, RP_ERROR_INVALID,
                       "give [HOST:]PORT with a port up to %d, such as 8080, 0.0.0.0:8080 or [::1]:8080",
                       LARGEST_PORT);
    struct addrinfo *places, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(listener->host, port, &wanted, &places);
    if (failure)
        return rp_fail(error, RP_ERROR_INVALID,
                       "cannot find the host %s (%s); give one of this machine's "
                       "addresses",
                       listener->host, gai_strerror(failure));
    /* Stops at a busy port: listening on the name's other address could send the browser to someone else's
     * server. */
    for (const struct addrinfo *place = places; place && listener->socket < 0 && failure != EADDRINUSE;
         place = place->ai_next) {
        listener->socket = open_socket(place);
        failure = errno;
    }
    freeaddrinfo(places);
    if (listener->socket < 0)
        return refuse_socket(failure, listener->host, port, error);
    describe(listener);
    return RP_OK;
}
