#include "preview/secret.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { SHORTEST_SECRET = 16 };

int rp_secret_make(char secret[RP_SECRET_BYTES], rp_error *error) {
    const char *chosen = getenv("RIGPIPE_PREVIEW_SECRET");
    if (chosen && *chosen) {
        size_t length = strspn(chosen, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
        if (chosen[length] || length < SHORTEST_SECRET || length >= RP_SECRET_BYTES)
            return rp_fail(error, RP_ERROR_INVALID,
                           "RIGPIPE_PREVIEW_SECRET must be %d to %d letters, digits, - or _; unset it for a "
                           "random one",
                           SHORTEST_SECRET, RP_SECRET_BYTES - 1);
        memcpy(secret, chosen, length + 1);
        return RP_OK;
    }
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) != 0)
        return rp_fail(error, RP_ERROR_IO, "cannot make a secret: %s; set RIGPIPE_PREVIEW_SECRET",
                       strerror(errno));
    snprintf(secret, RP_SECRET_BYTES, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return RP_OK;
}

const char *rp_path_after_secret(const char *path, const char *secret) {
    size_t length = strlen(secret);
    if (*path++ != '/' || strcspn(path, "/") != length)
        return NULL;
    volatile unsigned char differences = 0; /* so that the compiler cannot leave the loop early */
    for (size_t i = 0; i < length; i++)
        differences |= path[i] ^ secret[i];
    return differences ? NULL : path + length;
}
