/* A frame's planes, which are its channels or a mosaic's colours, and their histograms. */
#ifndef RP_KERNELS_PARTS_HISTOGRAM_H
#define RP_KERNELS_PARTS_HISTOGRAM_H

#include "kernels/engine/sweep.h"

RP_MATHS unsigned rp_plane_count(const rp_frame_info *info) {
    return info->bayer == RP_BAYER_NONE ? info->channels : 4;
}

/* From a place in the 2x2 cell to R, Gr, Gb or B, and back. */
RP_MATHS unsigned rp_plane_of_site(const rp_sweep *at, unsigned site) {
    return at->info.bayer == RP_BAYER_NONE ? site : site ^ (at->info.bayer - RP_BAYER_RGGB);
}

/* A plane's samples in a band. */
typedef struct rp_plane {
    const char *first;
    rp_u64 row_step;
    unsigned rows, columns, column_step;
} rp_plane;

RP_MATHS rp_plane rp_plane_in_band(const rp_sweep *at, unsigned rows, unsigned index) {
    rp_band band = rp_band_of(at, rows);
    unsigned site = rp_plane_of_site(at, index), width = at->info.width;
    rp_u64 pitch = at->info.pitch, size = at->info.type;
    rp_plane channel = {band.first + index * size, pitch, band.rows, width, (unsigned)at->info.channels};
    rp_plane colour = {band.first + site / 2 * pitch + site % 2 * size, 2 * pitch,
                       (band.rows + 1 - site / 2) / 2, (width + 1 - site % 2) / 2, 2};
    return at->info.bayer == RP_BAYER_NONE ? channel : colour;
}

/* Runs the statement for the team's share of them. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and statements */
#ifdef __CUDACC__
/* Several rows are read at once, to hide the memory's delay. */
#define RP_EACH_IN_PLANE(v, at, band_rows, index, statement)                                                 \
    do {                                                                                                     \
        rp_plane each = rp_plane_in_band(at, band_rows, index);                                              \
        for (unsigned top = 0; top < each.rows; top += 4) {                                                  \
            RP_SHARE(x, each.columns) {                                                                      \
                float stack[4];                                                                              \
                RP_UNROLL                                                                                    \
                for (unsigned y = 0; y < 4; y++)                                                             \
                    stack[y] = rp_sample_at(each.first + rp_least(top + y, each.rows - 1) * each.row_step,   \
                                            (at)->info.type, x * each.column_step);                          \
                RP_UNROLL                                                                                    \
                for (unsigned y = 0; y < 4; y++) {                                                           \
                    float v = stack[y];                                                                      \
                    if (top + y < each.rows)                                                                 \
                        statement;                                                                           \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    } while (0)
#else
#define RP_ALONG_ROWS(v, each, Sample, step, statement)                                                      \
    for (unsigned y = 0; y < each.rows; y++) {                                                               \
        const Sample *row = (const Sample *)(each.first + y * each.row_step);                                \
        for (size_t x = 0; x < each.columns; x++) {                                                          \
            float v = row[x * step];                                                                         \
            statement;                                                                                       \
        }                                                                                                    \
    }
/* The compiler vectorises a row once it knows the step. */
#define RP_EACH_IN_PLANE(v, at, band_rows, index, statement)                                                 \
    do {                                                                                                     \
        const rp_plane each = rp_plane_in_band(at, band_rows, index);                                        \
        if ((at)->info.type == RP_U16) {                                                                     \
            RP_ALONG_ROWS(v, each, unsigned short, each.column_step, statement)                              \
        } else if (each.column_step == 1) {                                                                  \
            RP_ALONG_ROWS(v, each, float, 1, statement)                                                      \
        } else if (each.column_step == 2) {                                                                  \
            RP_ALONG_ROWS(v, each, float, 2, statement)                                                      \
        } else if (each.column_step == 3) {                                                                  \
            RP_ALONG_ROWS(v, each, float, 3, statement)                                                      \
        } else {                                                                                             \
            RP_ALONG_ROWS(v, each, float, each.column_step, statement)                                       \
        }                                                                                                    \
    } while (0)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct rp_histogram_values {
    double low, high, per_count;
    unsigned rows, bins, offset; /* of the counters, in the work memory */
} rp_histogram_count_values, rp_histogram_report_values;

enum { RP_TEAM_BINS = 4096 };

RP_MATHS void rp_count_in_bin(const rp_histogram_count_values *values, float v, unsigned *team,
                              unsigned *all) {
    if (v != v)
        return;
    double place = ((double)v - values->low) * values->per_count;
    unsigned bin = place <= 0 ? 0 : place >= values->bins ? values->bins - 1 : (unsigned)place;
    if (bin < RP_TEAM_BINS)
        rp_team_count(&team[bin]);
    else
        rp_atomic_add(&all[bin], 1u);
}

RP_MATHS void rp_histogram_count(const rp_histogram_count_values *values, const rp_sweep *at) {
    RP_TEAM unsigned team[RP_TEAM_BINS];
    unsigned *all = (unsigned *)(at->work + values->offset), team_bins = rp_least(values->bins, RP_TEAM_BINS);
    for (unsigned plane = 0; plane < rp_plane_count(&at->info); plane++, all += values->bins) {
        RP_SHARE(bin, team_bins) {
            team[bin] = 0;
        }
        rp_team_wait();
        RP_EACH_IN_PLANE(v, at, values->rows, plane, rp_count_in_bin(values, v, team, all));
        rp_team_wait();
        RP_SHARE(bin, team_bins) {
            if (team[bin])
                rp_atomic_add(&all[bin], team[bin]);
        }
    }
}

RP_MATHS void rp_histogram_report(const rp_histogram_report_values *values, const rp_sweep *at) {
    unsigned *all = (unsigned *)(at->work + values->offset), count = rp_plane_count(&at->info) * values->bins;
    rp_histogram_bin *records = (rp_histogram_bin *)rp_report_list(at, count, count, sizeof *records);
    double span = values->high - values->low;
    RP_SHARE(i, count) {
        unsigned bin = i % values->bins, plane = i / values->bins;
        rp_histogram_bin record = {plane, values->low + span * bin / values->bins,
                                   values->low + span * (bin + 1) / values->bins, all[i]};
        records[i] = record;
        all[i] = 0;
    }
}

#ifdef RP_HOST_HALF

static int rp_set_up_histogram(rp_setup *setup, size_t offset, int planes, int bins, double low, double high,
                               rp_error *error) {
    if (!(high - low >= 1e-30))
        return rp_fail(error, RP_ERROR_INVALID, "range=%g,%g spans nothing; give the lower end first", low,
                       high);
    /* A little more, so that a sample on an edge falls in the bin that begins there. */
    double per_count = bins / (high - low) * (1 + 0x1p-50);
    *(rp_histogram_count_values *)setup->values =
        (rp_histogram_count_values){low, high, per_count, rp_sweep_in_bands(setup), bins, offset};
    setup->values_size = sizeof(rp_histogram_count_values);
    if (setup->operation == RP_OP_histogram_report) {
        setup->tiles = 1;
        setup->list_capacity = (size_t)planes * bins;
    }
    return RP_OK;
}

#endif
#endif
