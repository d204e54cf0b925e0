/* librigpipe: per-pixel pipelines over all of a rig's cameras at once.
 *
 * Calls return an rp_status. After a negative one, rp_context_error says what went wrong. The library never
 * prints or exits. A context, and what was opened from it, serves one thread at a time; contexts are
 * independent.
 *
 * A struct that begins with `size` may gain fields at its end. Set `size` to its sizeof before any call, and
 * zero the fields that you do not set. The library fills only as much as you have, and zeroes what it does
 * not know; it reads what you lack as zero, and refuses a field that it does not know unless that is zero. A
 * `size` that no revision can have is RP_ERROR_INVALID. Other structs are frozen, unless they say otherwise.
 * Enums may gain values. */
#ifndef RIGPIPE_H
#define RIGPIPE_H

#include <rigpipe/context.h>
#include <rigpipe/jobs.h>
#include <rigpipe/sets.h>
#include <rigpipe/stages.h>
#include <rigpipe/team.h>
#include <rigpipe/tools.h>

#endif
