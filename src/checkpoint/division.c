#include "checkpoint/division.h"

#include "core/hash.h"
#include "core/shard.h"

#include <inttypes.h>
#include <stdlib.h>

int rp_division_find(rp_capture *source, rp_division *division, rp_hashes *leads, rp_error *error) {
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    int status = refs ? RP_OK : rp_fail_memory(error);
    *division = (rp_division){.hash = RP_HASH_START};
    while (status == RP_OK && (status = source->ops->next(source, refs, error)) == RP_OK) {
        division->last = rp_set_lead(refs, source->camera_count);
        division->first = division->sets++ ? division->first : division->last;
        for (int i = 0; i < source->camera_count; i++)
            if (refs[i].present)
                division->hash =
                    (division->hash ^ rp_frame_identity(i, &refs[i])) * UINT64_C(0x9e3779b97f4a7c15) + 1;
        rp_hashes_add(leads, division->last);
    }
    source->ops->rewind(source);
    free(refs);
    rp_hashes_sort(leads);
    return leads->failed ? rp_fail_memory(error) : status == RP_END ? RP_OK : status;
}

/* Zeroed if the shard has no state that tells. */
static rp_division division_of(rp_options options, int64_t index, const char *state) {
    options.shard.index = index;
    rp_journal journal;
    rp_head head;
    rp_error unused;
    int64_t place;
    rp_journal_peek(&journal, rp_shard_path(&options, state, true));
    bool tells = rp_head_read(&journal, &place, &head, &unused) == RP_OK;
    rp_journal_close(&journal);
    return tells ? head.division : (rp_division){0};
}

int64_t rp_find_stale_shard(const rp_options *options, const char *state, const rp_division *own,
                            const rp_hashes *leads, rp_error *message) {
    int64_t lowest = -1, count = 0;
    for (int64_t index = 0; index < options->shard.count; index++) {
        rp_division other = division_of(*options, index, state);
        bool is_related = rp_hashes_have(leads, other.first) || rp_hashes_have(leads, other.last);
        if (!is_related || other.hash == own->hash || count++)
            continue;
        lowest = index;
        rp_error_set(message,
                     "the input has changed since shard %" PRId64 "/%" PRId64 " ran (%" PRId64
                     " sets then, %" PRId64 " now)",
                     index, options->shard.count, other.sets, own->sets);
    }
    if (count > 1)
        rp_error_append(message, ", and since %" PRId64 " more", count - 1);
    if (count)
        rp_error_append(message, ", so sets may be left out; run all shards again with --resume");
    return lowest;
}
