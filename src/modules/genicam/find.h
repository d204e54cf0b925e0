/* Finds cameras, and opens them. Safe on any thread. */
#ifndef RP_MODULES_GENICAM_FIND_H
#define RP_MODULES_GENICAM_FIND_H

#include "core/error.h"

#include <arv.h>

/* An IPv4 address is asked directly. Any other name is looked for on USB, and then by a broadcast on every
 * network, which `log` is told of. RP_ERROR_INVALID if there is no such camera. */
int rp_genicam_open(const char *name, const rp_log *log, ArvCamera **camera, rp_error *error);

/* Looks on USB and on every network. Each camera gives three strings: its ID, its serial number, and its
 * address or "USB". Release them with g_strfreev. */
char **rp_genicam_list(void);

#endif
