/* Where overlapping views should meet, and weights that fade from one to the other there; on the host. */
#ifndef RP_KERNELS_PARTS_SEAMS_H
#define RP_KERNELS_PARTS_SEAMS_H

#include "kernels/parts/distance.h"

/* The weight of a view on its own side of the seams. Beside it, a weight of 1 is lost in rounding. */
#define RP_FULL_WEIGHT 0x1p40f

#ifdef RP_HOST_HALF

#define EACH_PIXEL(image)                                                                                    \
    for (int y = 0; y < (image)->layout.height; y++)                                                         \
        for (int x = 0; x < (image)->layout.width; x++)

static float *sample_at(const rp_image *image, int x, int y) {
    return (float *)rp_image_row(image, y) + (size_t)x * image->layout.channels;
}

static bool sees(const rp_image *view, int x, int y) {
    const float *samples = sample_at(view, x, y);
    for (int channel = 0; channel < view->layout.channels; channel++)
        if (isnan(samples[channel]))
            return false;
    return true;
}

/* Whether some view has both valid and invalid pixels. */
static bool rp_views_have_edges(const rp_image *views, int count) {
    for (const rp_image *view = views; view < views + count; view++) {
        EACH_PIXEL(view) {
            if (sees(view, x, y) != sees(view, 0, 0))
                return true;
        }
    }
    return false;
}

/* An edge counts only where another view goes on. One that all share, as around a car, would be the nearest
 * for all of them alike, and so leave the seam undecided. */
static int measure_depths(rp_image *views, int count, const rp_image *seen, const rp_image *edges,
                          rp_error *error) {
    for (const rp_image *view = views; view < views + count; view++) {
        EACH_PIXEL(view) {
            *sample_at(seen, x, y) += sees(view, x, y);
        }
    }
    for (rp_image *view = views; view < views + count; view++) {
        EACH_PIXEL(view) {
            *sample_at(edges, x, y) = *sample_at(seen, x, y) > 0 && !sees(view, x, y) ? NAN : 0;
        }
        rp_image_free(view);
        RP_TRY(rp_image_allocate(view, &edges->layout, error));
        RP_TRY(rp_measure_distances(edges, view, error));
    }
    return RP_OK;
}

static void find_owners(const rp_image *depths, int count, const rp_image *owners) {
    EACH_PIXEL(owners) {
        int owner = 0;
        for (int i = 1; i < count; i++)
            owner = *sample_at(&depths[i], x, y) > *sample_at(&depths[owner], x, y) ? i : owner;
        *sample_at(owners, x, y) = (float)owner;
    }
}

/* With `beyond` pixels past the seam, the view's share of two falls in a straight line from a half to 0. It
 * also fades towards its own edge, for an overlap that is narrower than that. */
static float weight_at(float beyond, float depth, float width) {
    return RP_FULL_WEIGHT * fmaxf(width - beyond, 0) / (width + beyond) * fminf(depth / width, 1);
}

static int weigh_views(rp_image *views, int count, float width, const rp_image *owners, const rp_image *work,
                       rp_error *error) {
    RP_TRY(measure_depths(views, count, owners, work, error));
    find_owners(views, count, owners);
    for (int i = 0; i < count; i++) {
        bool owns_any = false;
        EACH_PIXEL(work) {
            bool owns = *sample_at(owners, x, y) == (float)i;
            *sample_at(work, x, y) = owns ? NAN : 0;
            owns_any |= owns;
        }
        RP_TRY(rp_measure_distances(work, work, error));
        EACH_PIXEL(work) {
            float *depth = sample_at(&views[i], x, y);
            *depth = owns_any ? weight_at(fmaxf(*sample_at(work, x, y) - 0.5f, 0), *depth, width) : 0;
        }
    }
    return RP_OK;
}

/* Replaces float views of one size by their weights. A pixel belongs to the view in which it lies deepest. */
static int rp_weigh_by_seams(rp_image *views, int count, float width, rp_error *error) {
    rp_layout plane = views->layout;
    plane.channels = 1;
    rp_image owners = {0}, work = {0};
    int status = rp_image_allocate(&owners, &plane, error);
    if (status == RP_OK)
        status = rp_image_allocate(&work, &plane, error);
    if (status == RP_OK)
        status = weigh_views(views, count, width, &owners, &work, error);
    rp_image_free(&owners);
    rp_image_free(&work);
    return status;
}

#undef EACH_PIXEL
#endif

#endif
