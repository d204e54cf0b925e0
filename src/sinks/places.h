/* Every place that a run writes to, in one list and one spelling, whatever writes there. */
#ifndef RP_SINKS_PLACES_H
#define RP_SINKS_PLACES_H

#include "ring/sink.h"
#include "sinks/claims.h"

typedef enum rp_place_kind {
    RP_PLACE_REPORT,
    RP_PLACE_FILE,      /* one for the whole run */
    RP_PLACE_SET_FILES, /* a camera's file of each set */
    RP_PLACE_INDEX,     /* of the recording */
    RP_PLACE_FOLDER,    /* with all that is in it: a camera's of the recording */
} rp_place_kind;

typedef struct rp_place {
    rp_place_kind kind;
    const char *what; /* for messages: "image" */
    char *text;       /* as the user would spell it */
    char *path;       /* resolved. Both keep the placeholders that vary by set */
} rp_place;

/* Starts zeroed. */
/* What can be said of the frames' keys before the run. */
typedef enum rp_key_form { RP_KEYS_LISTED, RP_KEYS_OF_8_DIGITS, RP_KEYS_OF_ANY_DIGITS } rp_key_form;

typedef struct rp_places {
    rp_key_form keys;
    rp_place *all;
    size_t count, capacity;
} rp_places;

/* Takes over `text`, which is NULL if memory ran out. */
int rp_places_add(rp_places *places, rp_place_kind kind, const char *what, char *text, rp_error *error);
/* Those of the sinks, of --record and of the report, which may be NULL. */
int rp_places_list(rp_places *places, const rp_sinks *sinks, const char *report, rp_error *error);
void rp_places_free(rp_places *places);

/* Whether two paths can name one file, or one a folder of the other. Placeholders stand for any set's
 * number, or where the keys are listed only for themselves. */
bool rp_paths_meet(const char *a, const char *b, rp_key_form keys);

/* Refuses if another run writes to one of them. Shards of one division do not count. */
int rp_places_claim(const rp_places *places, const rp_shard *shard, rp_claims *claims, rp_error *error);

#endif
