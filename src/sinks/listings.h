/* The lists that a job writes from each set: which port and camera goes to which CSV file. */
#ifndef RP_SINKS_LISTINGS_H
#define RP_SINKS_LISTINGS_H

#include "capture/source.h"
#include "checkpoint/packing.h"
#include "core/file.h"
#include "plan/plan.h"

typedef struct rp_listing_file {
    char *path, *resolved; /* the second is NULL for standard output */
    int port;
    bool begun, is_torn; /* a write to a torn one has failed */
    rp_new_file file;
} rp_listing_file;

/* One list of each set. */
typedef struct rp_listing {
    int port, index; /* where it is found */
    int source;      /* the camera whose frame names it */
    const char *camera;
    int file;          /* -1 if it is only for the caller */
    int64_t overflows; /* in how many frames it was full */
} rp_listing;

/* Starts zeroed. */
typedef struct rp_listings {
    rp_list_form *forms; /* by port */
    rp_listing *all;     /* by stage, then by camera */
    int count;
    rp_listing_file *files;
    int file_count;
    bool overwrite;
    const rp_options *options;
} rp_listings;

/* Makes no file yet. If `need_files`, refuses a list that would go nowhere. */
int rp_listings_connect(rp_listings *listings, const rp_plan_request *request, const rp_plan *plan,
                        bool need_files, rp_error *error);
/* For files of different lists. */
int rp_refuse_sharing(const rp_listing_file *a, const rp_listing_file *b, rp_error *error);
/* Files that were not finished leave no trace. */
void rp_listings_free(rp_listings *listings);

/* Replaces `rows` with the list's. Threads may take a listing each. */
void rp_listing_render(const rp_listings *listings, const rp_listing *listing, const rp_frameset *ports,
                       const rp_frame_ref *refs, rp_text *rows);
/* In the order of the sets and of the listings. */
int rp_listing_write(rp_listings *listings, int file_index, rp_bytes rows, rp_error *error);
/* How many records did not fit. Names the loss: in each frame, or for `live` input now and then. */
int64_t rp_listing_check(const rp_listings *listings, rp_listing *listing, const rp_frameset *ports,
                         const rp_frame_ref *refs, bool live, const rp_log *log);
/* Removes what killed runs left of the files. */
void rp_listings_tidy(const rp_listings *listings);
/* Gives the files their names. */
int rp_listings_finish(rp_listings *listings, rp_error *error);

/* The camera's list in a port of lists, in its fixed order. */
const rp_list *rp_settle_list(const rp_frameset *port, int camera, const rp_list_form *form);

#endif
