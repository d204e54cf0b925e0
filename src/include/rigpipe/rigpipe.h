/* librigpipe: per-pixel pipelines over all of a rig's cameras at once.
 *
 * Calls return an rp_status. After a negative one, rp_context_error says what went wrong. The library never
 * prints or exits. A context, and what was opened from it, serves one thread at a time; contexts are
 * independent.
 *
 * Where a struct begins with `size`, set that to the struct's sizeof before any call, and zero the fields
 * that you do not set. Any other `size` is RP_ERROR_INVALID.
 *
 * A program that follows the manual keeps working when it is built again against a later release. A name that
 * the manual shows is broken only where users gain, and the changelog then gives the upgrade step. Everything
 * else here may change. The library's soname changes whenever a layout does. */
#ifndef RIGPIPE_H
#define RIGPIPE_H

#include <rigpipe/context.h>
#include <rigpipe/jobs.h>
#include <rigpipe/sets.h>
#include <rigpipe/stages.h>
#include <rigpipe/team.h>
#include <rigpipe/tools.h>

#endif
