/* A bag's files: lists what they hold, and loads their frames. */
#ifndef RP_MODULES_BAGS_FILES_H
#define RP_MODULES_BAGS_FILES_H

#include "capture/files/file_list.h"
#include "capture/source.h"
#include "modules/bags/database.h"

/* It is opened for each frame, as a bag may have more files than a process may hold open. */
typedef struct rp_bag_file {
    const char *path;
    int temporary;         /* holds its content if it is compressed as a whole; else -1 */
    rp_database *database; /* or NULL */
} rp_bag_file;

/* Starts zeroed but for the catalogue's log. */
typedef struct rp_bag_files {
    rp_bag_file *at;
    int count;
    rp_catalogue catalogue;
    rp_chunk_cache *cache; /* the caller makes it, before the first load */
} rp_bag_files;

/* The paths must outlive `files`. Damage is noted in the catalogue, and is no failure. */
int rp_list_bag_files(rp_bag_files *files, const rp_file_list *paths, int threads, rp_error *error);
void rp_bag_files_free(rp_bag_files *files);

const char *rp_path_of_frame(const rp_bag_files *files, const rp_bag_frame *frame);
/* Safe on many threads at once. Stops with the target's status if that is not RP_OK. */
int rp_load_bag_frame(const rp_bag_files *files, const rp_topic *topic, const rp_bag_frame *frame,
                      const rp_frame_target *target, rp_error *error);

#endif
