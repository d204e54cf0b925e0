/* Reads folders, passing over clutter and the run's own output. One descriptor is open at a time. */
#ifndef RP_CAPTURE_FILES_SCAN_H
#define RP_CAPTURE_FILES_SCAN_H

#include "capture/files/rig.h"

/* Starts zeroed. The paths live in the rig's arena. */
typedef struct rp_entries {
    rp_file_list files, folders, linked_folders;
} rp_entries;

/* Says by its name whether an entry is wanted. */
typedef bool rp_name_filter(const void *user, const char *name, bool is_folder);

/* Adds the wanted entries of `folder`, in no order. "" is the working folder. */
int rp_list_folder(rp_rig *rig, const char *folder, rp_name_filter *wanted, const void *user,
                   rp_entries *listing, rp_error *error);
void rp_entries_free(rp_entries *listing);

/* Receives a folder's images. It may take the list over, leaving it zeroed. */
typedef int rp_folder_visitor(void *user, const char *folder, rp_file_list *images, rp_error *error);

/* Visits `root`, then the folders below it, where they hold images: each once, whatever links lead to it. */
int rp_scan_tree(rp_rig *rig, const char *root, rp_folder_visitor *visit, void *user, rp_error *error);

/* What goes between a folder and a name in it. */
const char *rp_separator_after(const char *folder);

#endif
