/* HTTP through libmicrohttpd, on one thread of its own. */
#ifndef RP_PREVIEW_SERVER_H
#define RP_PREVIEW_SERVER_H

#include "preview/address.h"
#include "preview/board.h"
#include "preview/secret.h"

typedef struct rp_server {
    rp_board *board;
    rp_listener listener;
    char secret[RP_SECRET_BYTES];
    char url[RP_HOST_BYTES + RP_SECRET_BYTES + 40];
    struct MHD_Daemon *daemon;
} rp_server;

/* The server must stay where it is until it is stopped. */
int rp_server_start(rp_server *server, rp_board *board, const char *address, rp_error *error);
/* Cuts off its clients. Allowed on a zeroed server, and after a failed start. */
void rp_server_stop(rp_server *server);

#endif
