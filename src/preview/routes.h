/* The preview's answer to each request, independent of the HTTP library. */
#ifndef RP_PREVIEW_ROUTES_H
#define RP_PREVIEW_ROUTES_H

#include "preview/board.h"

typedef struct rp_request {
    const char *method, *path;
    const char *host;       /* the header; NULL if there is none */
    const char *local_name; /* our host name if the request came over loopback, where the Host header is
                               checked; else NULL */
    /* A value from the query; NULL if it is not there. */
    const char *(*argument)(void *query, const char *key);
    void *query;
    const char *secret; /* ours, with which the path must begin */
} rp_request;

typedef struct rp_reply {
    int status;
    const char *type;
    void *body; /* to be freed; NULL if memory ran out */
    size_t size;
    char *picture_info; /* JSON for a picture's Picture-Info header, to be freed; else NULL */
} rp_reply;

rp_reply rp_route(rp_board *board, const rp_request *request, double now);

#endif
