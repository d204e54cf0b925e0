/* Inflates zlib streams, each by many warps. A stream is cut into spans, and one warp decodes each.
 *
 *   find      looks in each span for bits that can be a deflate block's header
 *   guess     gives a span without one a start inside the block that was found last before it
 *   count     decodes from each start until it arrives exactly at a later one, and counts the bytes
 *   link      follows those arrivals from the stream's true start, which passes false starts by
 *   emit      decodes the linked spans again, into a cell for each byte: a literal, or a distance
 *   resolve   follows the distances within each segment of cells
 *   tails     carries the last 32 KiB of each segment into the next, in order
 *   settle    fills in what is left, and checks the Adler sum
 *
 * Afterwards, unless there are doubts, each cell holds its byte. */
#ifndef RP_KERNELS_INFLATE_H
#define RP_KERNELS_INFLATE_H

#include "kernels/codecs/deflate/inflate_find.h"
#include "kernels/codecs/deflate/inflate_matches.h"
#include "kernels/codecs/deflate/inflate_spans.h"

#endif
