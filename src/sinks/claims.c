/* A claim is held on a folder that exists, at or above the claimed one, and at an offset that is a hash of
 * the way down from there. So rivals are looked for on every folder above. Folders take only read locks,
 * which never conflict: a run first takes its own, and then asks whether there are others. */
#include "sinks/claims.h"

#include "core/grow.h"
#include "core/hash.h"
#include "core/path.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Each claim has this many bytes, one for each group. */
enum { GROUPS = 1 << 16 };

typedef struct rp_locked_folder {
    char *path;
    int descriptor;
} rp_locked_folder;

static int open_folder(const char *path) {
    return open(*path ? path : "/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* The root is the empty path. False if it was that already. */
static bool go_up(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash;
}

static int own_descriptor(const rp_claims *claims, const char *path) {
    for (size_t i = 0; i < claims->count; i++)
        if (strcmp(claims->folders[i].path, path) == 0)
            return claims->folders[i].descriptor;
    return -1;
}

static off_t first_byte(const rp_path_claim *claim, const char *from) {
    const char *way = claim->folder + strlen(from);
    uint64_t hash = rp_hash(rp_hash(RP_HASH_START, way, strlen(way) + 1), claim->name, strlen(claim->name));
    /* Names that differ in their last letter differ little in the hash's upper bits. */
    return (off_t)((hash ^ hash >> 32) % (INT64_MAX / GROUPS) * GROUPS);
}

static int own_byte(const rp_path_claim *claim) {
    return claim->group == RP_NO_GROUP ? 0 : 1 + (int)(claim->group % (GROUPS - 2));
}

static bool is_locked(int descriptor, off_t start, off_t length) {
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static bool has_rival(const rp_claims *claims, const rp_path_claim *claim, const char *path) {
    int own = own_descriptor(claims, path), descriptor = own >= 0 ? own : open_folder(path);
    if (descriptor < 0)
        return false;
    off_t first = first_byte(claim, path);
    int byte = own_byte(claim);
    bool has = byte ? is_locked(descriptor, first, byte) ||
                          is_locked(descriptor, first + byte + 1, GROUPS - byte - 1)
                    : is_locked(descriptor, first, GROUPS);
    if (own < 0)
        close(descriptor);
    return has;
}

static int keep_folder(rp_claims *claims, const char *path, int descriptor, rp_error *error) {
    rp_locked_folder *grown = rp_grow(claims->folders, claims->count, &claims->capacity, sizeof *grown);
    claims->folders = grown ? grown : claims->folders;
    char *copy = grown ? strdup(path) : NULL;
    if (!copy) {
        close(descriptor);
        return rp_fail_memory(error);
    }
    grown[claims->count++] = (rp_locked_folder){copy, descriptor};
    return RP_OK;
}

int rp_claims_take(rp_claims *claims, const rp_path_claim *claim, rp_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s",
             claim->base && rp_path_is_within(claim->folder, claim->base) ? claim->base : claim->folder);
    int descriptor;
    do {
        if ((descriptor = own_descriptor(claims, path)) < 0 && (descriptor = open_folder(path)) >= 0)
            RP_TRY(keep_folder(claims, path, descriptor, error));
    } while (descriptor < 0 && go_up(path));
    struct flock byte = {.l_type = F_RDLCK, .l_start = first_byte(claim, path) + own_byte(claim), .l_len = 1};
    if (descriptor >= 0)
        fcntl(descriptor, F_OFD_SETLK, &byte);

    snprintf(path, sizeof path, "%s", claim->folder);
    do {
        if (has_rival(claims, claim, path))
            return RP_AGAIN;
    } while (go_up(path));
    return RP_OK;
}

void rp_claims_release(rp_claims *claims) {
    for (size_t i = 0; i < claims->count; i++) {
        /* Closing is not enough where the program has forked. */
        fcntl(claims->folders[i].descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
        close(claims->folders[i].descriptor);
        free(claims->folders[i].path);
    }
    free(claims->folders);
    *claims = (rp_claims){0};
}
