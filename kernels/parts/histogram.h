/* The histograms of a frame's planes. */
#ifndef RP_KERNELS_PARTS_HISTOGRAM_H
#define RP_KERNELS_PARTS_HISTOGRAM_H

#include "kernels/parts/planes.h"

typedef struct rp_histogram_values {
    double low, high, per_count;
    unsigned rows, bins, offset; /* of the counters, in the work memory */
} rp_histogram_count_values, rp_histogram_report_values;

enum { RP_TEAM_BINS = 4096 };

RP_MATHS void rp_count_in_bin(const rp_histogram_count_values *values, float v, unsigned *in_block,
                              unsigned *all) {
    if (v != v)
        return;
    double place = ((double)v - values->low) * values->per_count;
    unsigned bin = place <= 0 ? 0 : place >= values->bins ? values->bins - 1 : (unsigned)place;
    if (bin < RP_TEAM_BINS)
        rp_block_count(&in_block[bin]);
    else
        rp_atomic_add(&all[bin], 1u);
}

RP_MATHS void rp_histogram_count(const rp_histogram_count_values *values, const rp_frame_tile *at) {
    RP_SHARED unsigned in_block[RP_TEAM_BINS];
    unsigned *all = (unsigned *)(at->work + values->offset), team_bins = rp_least(values->bins, RP_TEAM_BINS);
    for (unsigned plane = 0; plane < rp_plane_count(&at->info); plane++, all += values->bins) {
        RP_BLOCK_FOR(bin, team_bins) {
            in_block[bin] = 0;
        }
        rp_block_sync();
        RP_EACH_IN_PLANE(v, at, values->rows, plane, rp_count_in_bin(values, v, in_block, all));
        rp_block_sync();
        RP_BLOCK_FOR(bin, team_bins) {
            if (in_block[bin])
                rp_atomic_add(&all[bin], in_block[bin]);
        }
    }
}

RP_MATHS void rp_histogram_report(const rp_histogram_report_values *values, const rp_frame_tile *at) {
    unsigned *all = (unsigned *)(at->work + values->offset), count = rp_plane_count(&at->info) * values->bins;
    rp_histogram_bin *records = (rp_histogram_bin *)rp_report_list(at, count, count, sizeof *records);
    double span = values->high - values->low;
    RP_BLOCK_FOR(i, count) {
        unsigned bin = i % values->bins, plane = i / values->bins;
        rp_histogram_bin record = {plane, values->low + span * bin / values->bins,
                                   values->low + span * (bin + 1) / values->bins, all[i]};
        records[i] = record;
        all[i] = 0;
    }
}

#ifdef RP_HOST_HALF

static int rp_set_up_histogram(rp_phase *phase, size_t offset, int planes, int bins, double low, double high,
                               rp_error *error) {
    if (!(high - low >= 1e-30))
        return rp_fail(error, RP_ERROR_INVALID, "range=%g,%g spans nothing; give the lower end first", low,
                       high);
    /* A little more, so that a sample on an edge falls in the bin that begins there. */
    double per_count = bins / (high - low) * (1 + 0x1p-50);
    *(rp_histogram_count_values *)phase->values =
        (rp_histogram_count_values){low, high, per_count, rp_split_into_bands(phase), bins, offset};
    phase->values_size = sizeof(rp_histogram_count_values);
    if (phase->operation == RP_OP_histogram_report) {
        phase->tiles = 1;
        phase->list_capacity = (size_t)planes * bins;
    }
    return RP_OK;
}

#endif
#endif
