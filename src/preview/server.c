#include "preview/server.h"

#if defined(RP_HAVE_MICROHTTPD) && defined(RP_HAVE_JANSSON)
#include "core/system.h"
#include "preview/routes.h"

#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A browser opens up to six connections. Those past the limit wait their turn. */
enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 5 };

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                "connect-src 'self'; base-uri 'none'; form-action 'none'; "
                                "frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
    {"Allow", "GET, HEAD"},
};

static const char *find_argument(void *connection, const char *key) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, key);
}

static bool came_over_loopback(const rp_server *server, struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    return server->listener.loopback || !peer || rp_is_loopback(peer->client_addr);
}

/* Takes over the reply. MHD_NO closes the connection, and the page asks again. */
static enum MHD_Result send_reply(struct MHD_Connection *connection, rp_reply reply) {
    struct MHD_Response *response =
        reply.body ? MHD_create_response_from_buffer(reply.size, reply.body, MHD_RESPMEM_MUST_FREE) : NULL;
    bool good = response && MHD_add_response_header(response, "Content-Type", reply.type);
    for (int i = 0; good && i < RP_COUNT(fixed_headers); i++)
        good = MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    if (good && reply.picture_info)
        good = MHD_add_response_header(response, "Picture-Info", reply.picture_info);
    good = good && MHD_queue_response(connection, reply.status, response);
    if (response)
        MHD_destroy_response(response);
    else
        free(reply.body);
    free(reply.picture_info);
    return good ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(void *user, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state) {
    (void)version, (void)upload;
    rp_server *server = user;
    /* The first call has only the headers. An answer then closes the connection, which suits an upload. */
    if (!*state && (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)) {
        *state = server;
        return MHD_YES;
    }
    if (*upload_size)
        return MHD_NO;
    rp_request request = {
        .method = method,
        .path = path,
        .host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
        .local_name = came_over_loopback(server, connection) ? server->listener.host : NULL,
        .argument = find_argument,
        .query = connection,
        .secret = server->secret,
    };
    return send_reply(connection, rp_route(server->board, &request, rp_now()));
}

/* Runs on one of our threads, so that the library's thread inherits its blocked signals. */
static void *start_daemon(void *user) {
    rp_server *server = user;
    server->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer,
                                      server, MHD_OPTION_LISTEN_SOCKET, server->listener.socket,
                                      MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                                      MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return NULL;
}

int rp_server_start(rp_server *server, rp_board *board, const char *address, rp_error *error) {
    server->board = board;
    RP_TRY(rp_secret_make(server->secret, error));
    RP_TRY(rp_listen(address, &server->listener, error));
    snprintf(server->url, sizeof server->url, "%s/%s/", server->listener.origin, server->secret);
    pthread_t starter;
    int status = rp_start_thread(&starter, start_daemon, server, error);
    if (status != RP_OK) {
        close(server->listener.socket);
        return status;
    }
    pthread_join(starter, NULL);
    /* From here the socket is the library's to close. */
    if (!server->daemon)
        return rp_fail(error, RP_ERROR_IO, "cannot start the server; check the limits on threads and files");
    return RP_OK;
}

void rp_server_stop(rp_server *server) {
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
}

#else

int rp_server_start(rp_server *server, rp_board *board, const char *address, rp_error *error) {
    (void)server, (void)board, (void)address;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "this build lacks libmicrohttpd or Jansson; install libmicrohttpd-dev and libjansson-dev, "
                   "and build again");
}

void rp_server_stop(rp_server *server) {
    (void)server;
}

#endif
