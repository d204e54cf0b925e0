/* Where a file's pages are, and which camera each belongs to. Private to src/formats. */
#ifndef RP_FORMATS_IMAGE_CONTENTS_H
#define RP_FORMATS_IMAGE_CONTENTS_H

#include "formats/image/types.h"

#include <sys/stat.h>

/* In place of an offset or a page: one that the file should have and does not. It counts as a frame, which
 * fails and so reports the loss. */
enum { RP_LOST = -1 };

enum { RP_LONG_LIST = 16 }; /* so many headers are worth remembering */

/* Pages that share one header, such as the planes of a cube. */
typedef struct rp_page_run {
    int64_t first;  /* page */
    int64_t offset; /* of the header */
    int64_t step;   /* the bytes that each page takes, if the codec needs to know */
    int64_t start;  /* of the pages' own data, if the header does not lead there; else 0 */
} rp_page_run;

typedef struct rp_page_place {
    int64_t offset, step, start; /* its run's */
    int64_t index;               /* within the run */
} rp_page_place;

/* The pages of one camera. */
typedef struct rp_part {
    char name[RP_PART_NAME_SIZE];
    int64_t *pages;
    size_t count, capacity;
} rp_part;

/* A codec fills it through the functions below, which remember that memory ran out. */
typedef struct rp_contents {
    rp_page_run *runs;
    size_t run_count, run_capacity;
    int64_t page_count;
    rp_part *parts; /* none, if the pages are one camera's frames in their order */
    size_t part_count, part_capacity;
    bool has_planes_and_times;
    int set_size;      /* how many files hold the data set, if there are others */
    char refusal[256]; /* why the pages cannot be told apart; empty if they can */
    bool is_costly;    /* to list, however few its runs */
    bool failed;

    struct stat file;
    int users;
} rp_contents;

void rp_add_run(rp_contents *contents, rp_page_run run, int64_t count); /* sets its `first` */
void rp_add_pages(rp_contents *contents, int64_t offset, int64_t count, int64_t step);
void rp_add_lost_page(rp_contents *contents);
/* For a file that breaks off: makes its last part end in a lost page, unless another does. */
void rp_report_loss(rp_contents *contents);
/* The name is made fit for a folder, and unlike the others. NULL if memory ran out, or with a refusal if
 * there are too many. The part moves when the next is added. */
rp_part *rp_add_part(rp_contents *contents, const char *name);
/* `part` may be NULL. */
void rp_add_to_part(rp_contents *contents, rp_part *part, int64_t page);
rp_part *rp_find_part(const rp_contents *contents, const char *name); /* NULL if there is none */
RP_PRINTF(2) void rp_refuse_contents(rp_contents *contents, const char *format, ...);

/* `page` is below the count, or RP_LOST. */
rp_page_place rp_find_page(const rp_contents *contents, int64_t page);

typedef void rp_page_lister(rp_reader *reader, rp_contents *contents);
/* A file's frames are opened one by one on many threads, and listing them anew for each would take quadratic
 * time. So long lists are remembered while their file stays the same. NULL if memory ran out. */
rp_contents *rp_contents_acquire(const struct stat *file, rp_page_lister *list, rp_reader *reader);
void rp_contents_release(rp_contents *contents); /* NULL is allowed */

#endif
