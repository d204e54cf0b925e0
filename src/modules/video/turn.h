/* The quarter turns and flips that a stream's display matrix asks for. */
#ifndef RP_MODULES_VIDEO_TURN_H
#define RP_MODULES_VIDEO_TURN_H

#include "core/image.h"

#include <libavformat/avformat.h>

/* Rows and columns are exchanged first, and then reversed. */
typedef struct rp_turn {
    bool transposes, reverses_x, reverses_y;
} rp_turn;

/* None for another angle. */
rp_turn rp_find_turn(const AVStream *stream);

static inline bool rp_turns(rp_turn turn) {
    return turn.transposes || turn.reverses_x || turn.reverses_y;
}

rp_layout rp_turned_layout(rp_turn turn, rp_layout layout);
/* For images of RP_U16. */
void rp_turn_image(rp_turn turn, const rp_image *from, const rp_image *to);

#endif
