/* The predefined dictionaries of ArUco and AprilTag markers, under OpenCV's names. */
#ifndef RP_TOOLS_BOARD_DICTIONARY_H
#define RP_TOOLS_BOARD_DICTIONARY_H

#include "core/error.h"

#include <stdint.h>

enum { RP_MAX_MARKER_SIDE = 7 };

typedef struct rp_dictionary {
    const char *name;
    int side;          /* in bits, without the black border */
    int count;         /* of markers */
    const char *codes; /* shared by dictionaries that differ only in their count */
} rp_dictionary;

/* Ends with a NULL name. Of those that share their codes, the largest comes first. */
extern const rp_dictionary rp_dictionaries[];

/* Takes "4x4_50" and "DICT_4X4_50" alike. */
int rp_dictionary_named(const char *name, const rp_dictionary **dictionary, rp_error *error);

/* Bit y * side + x is 1 where the marker is white. */
uint64_t rp_dictionary_code(const rp_dictionary *dictionary, int id);

#endif
