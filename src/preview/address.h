/* Where the preview listens, and which Host headers may reach it. */
#ifndef RP_PREVIEW_ADDRESS_H
#define RP_PREVIEW_ADDRESS_H

#include "core/error.h"

#include <stdbool.h>
#include <sys/socket.h>

enum { RP_HOST_BYTES = 256 };

typedef struct rp_listener {
    int socket;
    bool loopback;
    char host[RP_HOST_BYTES];        /* as the URL has it, less any brackets */
    char origin[RP_HOST_BYTES + 32]; /* "http://127.0.0.1:8080" */
} rp_listener;

/* `address` is "[HOST:]PORT". The caller closes the socket. */
int rp_listen(const char *address, rp_listener *listener, rp_error *error);

bool rp_is_loopback(const struct sockaddr *address);
/* Whether a Host header names this machine: as localhost, by a loopback address, or as `own`. Any port will
 * do, since a tunnel may change it. Any other name may be a DNS rebinding attack. */
bool rp_host_is_local(const char *header, const char *own);

#endif
