/* Average and Paeth need the finished pixel to the left, so no two pixels of a row can be done at once. But
 * the pixels of a diagonal can: each row of a group gets a slot of the vector, and runs one pixel behind the
 * row above it. Groups without those two filters go row by row. */
#include "formats/image/png/filter.h"

#include "formats/image/png/vector.h"

#define RAISED(i, n) ((i) < (n) ? LANES + (i) : (i) - (n))
#define LOWERED(i, n) ((i) + (n))
#define BY_SIZE(size, a, b, pick)                                                                            \
    ((size) == 1    ? SHUFFLE(a, b, pick, 1)                                                                 \
     : (size) == 2  ? SHUFFLE(a, b, pick, 2)                                                                 \
     : (size) == 3  ? SHUFFLE(a, b, pick, 3)                                                                 \
     : (size) == 4  ? SHUFFLE(a, b, pick, 4)                                                                 \
     : (size) == 6  ? SHUFFLE(a, b, pick, 6)                                                                 \
     : (size) == 8  ? SHUFFLE(a, b, pick, 8)                                                                 \
     : (size) == 10 ? SHUFFLE(a, b, pick, 10)                                                                \
     : (size) == 12 ? SHUFFLE(a, b, pick, 12)                                                                \
     : (size) == 13 ? SHUFFLE(a, b, pick, 13)                                                                \
     : (size) == 14 ? SHUFFLE(a, b, pick, 14)                                                                \
                    : SHUFFLE(a, b, pick, 15))

/* Both move every byte by `lanes`, and fill with zeros. */
SPECIALISED vector raised(vector value, int lanes) {
    return BY_SIZE(lanes, value, (vector){0}, RAISED);
}

SPECIALISED vector lowered(vector value, int lanes) {
    return BY_SIZE(lanes, value, (vector){0}, LOWERED);
}

/* A running sum, in doubling steps. */
SPECIALISED void undo_sub(const uint8_t *from, uint8_t *to, size_t bytes, int pixel) {
    vector sums = {0};
    for (size_t i = 0; i < bytes; i += LANES) {
        sums = load(from + i) + lowered(sums, LANES - pixel);
#pragma GCC unroll 4
        for (int step = pixel; step < LANES; step *= 2)
            sums += raised(sums, step);
        store(to + i, sums);
    }
}

static void undo_up(const uint8_t *from, const uint8_t *above, uint8_t *to, size_t bytes) {
    for (size_t i = 0; i < bytes; i += LANES)
        store(to + i, load(from + i) + load(above + i));
}

/* Pixels of 3 and 6 bytes leave part of their slot unused. */
static inline int slot_bytes(int pixel) {
    return pixel % 3 ? pixel : pixel / 3 * 4;
}

int rp_png_group_rows(const rp_png_rows *rows) {
    return LANES / slot_bytes(rows->pixel_bytes);
}

#define ZIP_LOW(i, n) ((i) / (n) % 2 * LANES + (i) / (2 * (n)) * (n) + (i) % (n))
#define ZIP_HIGH(i, n) (ZIP_LOW(i, n) + LANES / 2)
#define BY_SLOT(slot, a, b, pick)                                                                            \
    ((slot) == 1   ? SHUFFLE(a, b, pick, 1)                                                                  \
     : (slot) == 2 ? SHUFFLE(a, b, pick, 2)                                                                  \
     : (slot) == 4 ? SHUFFLE(a, b, pick, 4)                                                                  \
                   : SHUFFLE(a, b, pick, 8))

/* Of a square with as many vectors as a vector has slots. */
SPECIALISED void transpose(vector square[LANES], int slot) {
    int side = LANES / slot;
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
        vector zipped[LANES];
#pragma GCC unroll 16
        for (int i = 0; i < side; i++) {
            vector a = square[i / 2], b = square[(side + i) / 2];
            zipped[i] = i % 2 ? BY_SLOT(slot, a, b, ZIP_HIGH) : BY_SLOT(slot, a, b, ZIP_LOW);
        }
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            square[i] = zipped[i];
    }
}

/* Consecutive pixels, one to a slot. */
SPECIALISED vector load_slots(const uint8_t *from, int pixel) {
    vector first = load(from);
    if (pixel == 3) {
        vector low = SHUFFLE(first, load(from + 3), ZIP_LOW, 4);
        vector high = SHUFFLE(load(from + 6), load(from + 9), ZIP_LOW, 4);
        return SHUFFLE(low, high, ZIP_LOW, 8);
    }
    return pixel == 6 ? SHUFFLE(first, load(from + 6), ZIP_LOW, 8) : first;
}

/* A slot's unused part lands on the next pixel, which is stored later. */
SPECIALISED void store_slots(uint8_t *to, vector slots, int pixel) {
    size_t slot = slot_bytes(pixel), count = LANES / slot;
    if (pixel % 3) {
        store(to, slots);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * pixel, (uint8_t *)&slots + i * slot, slot);
}

SPECIALISED void undo_diagonals(const uint8_t *filtered, uint8_t *plain, size_t bytes, size_t pitch,
                                int pixel) {
    int slot = slot_bytes(pixel), side = LANES / slot;
    vector filter = {0}, row = {0};
    for (int i = 0; i < LANES; i++) {
        row[i] = i / slot;
        filter[i] = filtered[row[i] * (bytes + 1)];
    }
    vector is_sub = (vector)(filter == RP_PNG_SUB), is_up = (vector)(filter == RP_PNG_UP),
           is_average = (vector)(filter == RP_PNG_AVERAGE), is_paeth = (vector)(filter == RP_PNG_PAETH);
    vector first_slot = (vector)(row == 0), begun = {0}, left = {0}, corner = {0};
    const uint8_t *above = plain - pitch;
    size_t step = (size_t)side * pixel;
    for (size_t at = 0; at < bytes + step - pixel; at += step) {
        vector square[LANES];
#pragma GCC unroll 16
        for (int y = 0; y < side; y++)
            square[y] = load_slots(filtered + 1 + y * (bytes + 1) + at - (size_t)y * pixel, pixel);
        transpose(square, slot);
        /* A row that has not begun must yield zeros, which are what lies left of the image. */
        for (int x = 0; at == 0 && x < side; x++) {
            begun = raised(begun, slot) | first_slot;
            square[x] &= begun;
        }
#pragma GCC unroll 16
        for (int x = 0; x < side; x++) {
            vector up = raised(left, slot) | (load(above + at + (size_t)x * pixel) & first_slot);
            vector simple = (left & is_sub) | (up & is_up) | (average(left, up) & is_average);
            left = square[x] = square[x] + simple + (paeth(left, up, corner) & is_paeth);
            corner = up;
        }
        transpose(square, slot);
#pragma GCC unroll 16
        for (int y = 0; y < side; y++)
            store_slots(plain + y * pitch + at - (size_t)y * pixel, square[y], pixel);
    }
}

SPECIALISED bool unfilter(const rp_png_rows *rows, const uint8_t *filtered, int count, uint8_t *plain,
                          int pixel) {
    size_t bytes = rows->bytes, pitch = rp_png_pitch(rows);
    int hardest = RP_PNG_NONE;
    for (int y = 0; y < count; y++)
        if (filtered[y * (bytes + 1)] > hardest)
            hardest = filtered[y * (bytes + 1)];
    if (hardest >= RP_PNG_AVERAGE) {
        undo_diagonals(filtered, plain, bytes, pitch, pixel);
        return hardest < RP_PNG_FILTER_COUNT;
    }
    for (int y = 0; y < count; y++, filtered += bytes + 1, plain += pitch) {
        if (*filtered == RP_PNG_SUB)
            undo_sub(filtered + 1, plain, bytes, pixel);
        else if (*filtered == RP_PNG_UP)
            undo_up(filtered + 1, plain - pitch, plain, bytes);
        else
            memcpy(plain, filtered + 1, bytes);
    }
    return true;
}

bool rp_png_unfilter_group(const rp_png_rows *rows, const uint8_t *filtered, int count, uint8_t *plain) {
    switch (rows->pixel_bytes) {
    case 1:
        return unfilter(rows, filtered, count, plain, 1);
    case 2:
        return unfilter(rows, filtered, count, plain, 2);
    case 3:
        return unfilter(rows, filtered, count, plain, 3);
    case 4:
        return unfilter(rows, filtered, count, plain, 4);
    case 6:
        return unfilter(rows, filtered, count, plain, 6);
    default:
        return unfilter(rows, filtered, count, plain, 8);
    }
}
