/* An input is never replaced: no frame, no part of a recording, no file that a stage reads, and no
 * configuration file, under whatever name or link. */
#ifndef RP_SINKS_SAFEGUARD_H
#define RP_SINKS_SAFEGUARD_H

#include "sinks/claims.h"
#include "sinks/stage_files.h"

/* Hashes, to be sorted and searched. Eight bytes a file keep a million cheap. */
typedef rp_text rp_hashes;

void rp_hashes_add(rp_hashes *list, uint64_t hash);
uint64_t rp_path_hash(const char *path);
size_t rp_hashes_sort(rp_hashes *list); /* gives their number */
bool rp_hashes_have(const rp_hashes *sorted, uint64_t hash);

/* Set the first three, and `recording`. It goes through the inputs once, if any output exists, and
 * leaves the source at its first set. */
typedef struct rp_safeguard {
    rp_capture *source;
    const rp_script *script;
    const rp_options *options;
    const char
        *recording; /* the folder of the one that is replayed, or NULL; only used while the run opens */
    rp_hashes inputs;
    bool knows_inputs;
    rp_claims claims; /* on the outputs */
} rp_safeguard;

void rp_safeguard_close(rp_safeguard *guard);

int rp_visit_inputs(const rp_safeguard *guard, rp_file_visitor *visit, void *user, rp_error *error);
/* Says that an output would replace it. */
int rp_refuse_input(const char *path, rp_error *error);

/* Refuses a path where no file can be, and adds what a file there would replace to `replaced`. */
int rp_check_place(const char *path, bool check_rights, rp_hashes *replaced, rp_error *error);
/* Refuses if an input is among those. */
int rp_safeguard_check(rp_safeguard *guard, const rp_hashes *replaced, rp_error *error);
/* Both, for one path. */
int rp_refuse_replacing(rp_safeguard *guard, const char *path, rp_error *error);

/* Whether a file could be made at `path`. Asks the nearest folder that exists. */
int rp_check_folder_of(const char *path, rp_error *error);

#endif
