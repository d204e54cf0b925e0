#include "cuda/skeleton.h"

#include "kernels/engine/geometry.h"

static rp_skeleton for_merge(const rp_pass *pass, const rp_chain *chain) {
    enum { IN_REGISTERS = 32 };
    int samples = (pass->entry_count - 1) * chain->channels;
    int pixels = samples <= 8 ? 8 : samples <= 16 ? 4 : samples <= IN_REGISTERS ? 2 : 1;
    /* A warp's reads are cheap only where neighbouring threads have neighbouring pixels. */
    for (int i = 0; i < pass->chain_count; i++)
        pixels = pixels > 2 && rp_count_warps(&pass->chains[i]) ? 2 : pixels;
    return (rp_skeleton){RP_ACROSS, pixels, 1, .many_cameras = samples > IN_REGISTERS};
}

static rp_skeleton for_stencil(const rp_chain *chain, const rp_step *stencil) {
    if (stencil->channels == 1 && stencil->radius <= RP_TILE_RADIUS && !rp_has_state(chain))
        return (rp_skeleton){RP_NEAR_STENCIL, .width = RP_TILE_WIDTH, RP_TILE_HEIGHT, RP_NEAR_TILE_BYTES,
                             .blocks = 3};
    /* The largest tile that leaves room for the values in the 48 KiB that every GPU grants. */
    enum { MOST_BYTES = 37 << 10 };
    for (rp_skeleton window = {RP_WINDOW, .width = 64, .height = 32, .blocks = 2};;) {
        int floats =
            stencil->channels * (window.width + 2 * stencil->radius) * (window.height + 2 * stencil->radius);
        window.tile_bytes = (floats + 3) / 4 * 16;
        if (window.tile_bytes <= MOST_BYTES)
            return window;
        *(window.width > window.height ? &window.width : &window.height) /= 2;
    }
}

static rp_skeleton choose_by_shape(const rp_pass *pass, const rp_chain *chain) {
    int first = chain->steps[0].operation, channels = rp_widest_pixel(chain, chain->count);
    int stencil = rp_find_step(chain, RP_WINDOWED);
    if (rp_has_shape(first, RP_SHAPE(WARP) | RP_SHAPE(GATHER) | RP_SHAPE(PICK))) {
        int rows = !rp_count_warps(chain) || channels > 4 ? 1 : 2;
        /* The closer a warp's reads lie, the fewer cache lines each one touches. */
        int pixel_bytes = chain->channels * RP_TYPE_SIZE(chain->type);
        int pixels = pixel_bytes > 4 ? 1 : pixel_bytes == 2 && rows > 1 ? 4 : 2;
        /* A gather's result is often small, and must still fill the GPU. */
        int height = rp_has_shape(first, RP_SHAPE(GATHER)) ? RP_PATCH_HEIGHT / 8 : RP_PATCH_HEIGHT;
        return (rp_skeleton){RP_PATCH,
                             pixels,
                             rows,
                             .width = RP_PATCH_WIDTH,
                             .height = height,
                             .blocks = channels == 1 ? 4 : 0};
    }
    if (pass->merges)
        return for_merge(pass, chain);
    if (stencil >= 0)
        return for_stencil(chain, &chain->steps[stencil]);
    /* As much as fits in registers, up to 16-byte loads. */
    return (rp_skeleton){RP_POINT, .pixels = channels <= 4 ? 8 : 2, .runs = channels == 1 ? 2 : 1};
}

rp_skeleton rp_choose_skeleton(const rp_pass *pass, const rp_chain *chain) {
    rp_skeleton own = choose_by_shape(pass, chain);
    /* State is read a sample at a time, so neighbouring threads must have neighbouring pixels. */
    if (rp_has_state(chain)) {
        own.runs = own.kind == RP_POINT && own.runs > 1 ? 4 : own.runs;
        own.pixels = 1;
    }
    return own;
}

int rp_count_blocks(const rp_pass *pass, int chain, int width, int height) {
    rp_skeleton own = rp_choose_skeleton(pass, &pass->chains[chain]);
    if (own.width)
        return (int)(rp_divide_up(width, own.width) * rp_divide_up(height, own.height));
    return (int)rp_divide_up(rp_divide_up(width, own.pixels) * height, (int64_t)own.runs * RP_BLOCK_THREADS);
}
