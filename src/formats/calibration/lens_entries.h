/* The cameras in a calibration file, and their keys. Private to src/formats. Messages have no path. */
#ifndef RP_FORMATS_CALIBRATION_LENS_ENTRIES_H
#define RP_FORMATS_CALIBRATION_LENS_ENTRIES_H

#include "formats/calibration/lens_request.h"
#include "formats/text/document.h"

#define RP_CAMERA_MATRIX_KEYS                                                                                \
    "cameramatrix|k|m|mtx|intrinsicmatrix|intrinsics|intrinsic|cameramat|cammatrix|cm|matrix"
#define RP_RECTIFICATION_KEYS "rectificationmatrix|rectification|rect|r"
#define RP_PROJECTION_KEYS "projectionmatrix|projection|projmatrix|proj|p"

typedef struct rp_lens_entry {
    const char *name;       /* its mapping's key or camera_name; "" without one */
    char label[8];          /* what sets its keys apart from its neighbours': the 1 of M1, "left"; or "" */
    const rp_node *mapping; /* holds its keys */
    const rp_node *root;    /* holds what the file's cameras share */
} rp_lens_entry;

/* Start zeroed, and free `items` whatever the status. Of a pair, the left or lower-numbered comes first. */
typedef struct rp_lens_entries {
    rp_lens_entry *items;
    int count;
} rp_lens_entries;

/* Finds at least one. */
int rp_lens_entries_find(const rp_node *root, rp_lens_entries *entries, rp_error *error);
int rp_lens_entries_choose(const rp_lens_entries *entries, const rp_lens_request *request, int *index,
                           rp_error *error);
/* Whether `name` chooses an entry, and not that at `index`. */
bool rp_lens_entries_name_another(const rp_lens_entries *entries, int index, const char *name);

/* The entry's own array under one of `names` with its label, or NULL. */
const rp_node *rp_lens_entry_array(const rp_lens_entry *entry, const char *names);
/* The entry's own value, or else one that it shares with the others, or NULL. */
const rp_node *rp_lens_entry_value(const rp_lens_entry *entry, const char *names);

#endif
