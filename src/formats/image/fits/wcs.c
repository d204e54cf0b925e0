#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "formats/image/fits/wcs.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MOST_SIP_ORDER = 20 };

bool rp_fits_find_move(const rp_layout *input, const rp_layout *output, rp_fits_move *move) {
    const rp_placement *place = &output->placement;
    *move = (rp_fits_move){{{1, 0, 0}, {0, 1, 0}}};
    if (place->is_warped ||
        (!place->is_moved && (input->width != output->width || input->height != output->height)))
        return false;
    double(*by)[3] = move->by;
    if (place->is_moved)
        memcpy(by, place->to_camera, sizeof move->by);
    for (int j = 0; input->is_turned && j < 3; j++)
        by[1][j] = (j == 2 ? input->height - 1 : 0) - by[1][j];
    for (int i = 0; i < 2; i++)
        by[i][2] += 1 - by[i][0] - by[i][1];
    return (by[0][1] == 0 && by[1][0] == 0) != (by[0][0] == 0 && by[1][1] == 0);
}

static bool only_shifts(const rp_fits_move *move) {
    return move->by[0][0] == 1 && move->by[1][1] == 1;
}

bool rp_fits_is_moved(const rp_fits_move *move) {
    return !only_shifts(move) || move->by[0][2] != 0 || move->by[1][2] != 0;
}

/* The input's axis along which the output's runs. */
static int source_axis(const rp_fits_move *move, int axis) {
    return move->by[0][0] == 0 ? 1 - axis : axis;
}

static double step(const rp_fits_move *move, int axis) {
    return move->by[source_axis(move, axis)][axis];
}

typedef struct card_key {
    char text[FLEN_KEYWORD];
} card_key;

__attribute__((format(printf, 1, 2))) static card_key key(const char *format, ...) {
    card_key made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

static double get(fitsfile *file, card_key name, double otherwise) {
    double value;
    return fits_read_key(file, TDOUBLE, name.text, &value, NULL, &(int){0}) == 0 && isfinite(value)
               ? value
               : otherwise;
}

/* Removes the card, and its repeats. */
static double take(fitsfile *file, card_key name, double otherwise) {
    double value = get(file, name, otherwise);
    while (fits_delete_key(file, name.text, &(int){0}) == 0)
        continue;
    return value;
}

static void put(fitsfile *file, card_key name, double value, int *status) {
    if (isfinite(value))
        fits_update_key_dbl(file, name.text, value + 0.0, -15, NULL, status); /* the sum is never -0 */
}

/* Removes the cards; false if there are none. `version` is "" or the letter of an alternative system. */
static bool take_matrix(fitsfile *file, const char *name, const char *version, double diagonal,
                        double matrix[2][2]) {
    bool is_there = false;
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
            double draft = *version ? NAN : take(file, key("%s00%d00%d", name, i + 1, j + 1), NAN);
            double value = take(file, key("%s%d_%d%s", name, i + 1, j + 1, version), draft);
            is_there |= !isnan(value);
            matrix[i][j] = !isnan(value) ? value : i == j ? diagonal : 0;
        }
    }
    return is_there;
}

static void put_moved_matrix(fitsfile *file, const char *name, const char *version, double matrix[2][2],
                             const rp_fits_move *move, int *status) {
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            put(file, key("%s%d_%d%s", name, i + 1, j + 1, version),
                matrix[i][source_axis(move, j)] * step(move, j), status);
}

static void move_axes(fitsfile *file, const char *version, const rp_fits_move *move, int *status) {
    double cd[2][2], pc[2][2];
    bool has_cd = take_matrix(file, "CD", version, 0, cd), has_pc = take_matrix(file, "PC", version, 1, pc);
    double angle = 0, sizes[2];
    if (!*version) {
        take(file, key("CROTA1"), 0);
        angle = take(file, key("CROTA2"), 0) * M_PI / 180;
    }
    for (int i = 0; i < 2; i++)
        sizes[i] = (has_cd && !has_pc ? take : get)(file, key("CDELT%d%s", i + 1, version), 1);
    if (has_cd)
        put_moved_matrix(file, "CD", version, cd, move, status);
    if (has_cd && !has_pc)
        return;
    if (!has_pc && angle == 0 && source_axis(move, 0) == 0) {
        for (int i = 0; i < 2; i++)
            put(file, key("CDELT%d%s", i + 1, version), sizes[i] * step(move, i), status);
        return;
    }
    if (!has_pc) {
        pc[0][0] = pc[1][1] = cos(angle);
        pc[0][1] = -sin(angle) * sizes[1] / sizes[0];
        pc[1][0] = sin(angle) * sizes[0] / sizes[1];
    }
    put_moved_matrix(file, "PC", version, pc, move, status);
}

static void move_system(fitsfile *file, const char *version, const rp_fits_move *move, int *status) {
    static const char *const signs[] = {"CTYPE1", "CRPIX1", "CRVAL1", "CDELT1", "CD1_1"};
    bool is_there = false;
    char text[FLEN_VALUE];
    for (int i = 0; i < RP_COUNT(signs); i++)
        is_there |=
            fits_read_key(file, TSTRING, key("%s%s", signs[i], version).text, text, NULL, &(int){0}) == 0 &&
            *text;
    if (!is_there)
        return;
    double reference[2] = {get(file, key("CRPIX1%s", version), 0), get(file, key("CRPIX2%s", version), 0)};
    for (int axis = 0; axis < 2; axis++) {
        int from = source_axis(move, axis);
        put(file, key("CRPIX%d%s", axis + 1, version),
            (reference[from] - move->by[from][2]) / step(move, axis), status);
    }
    if (!only_shifts(move))
        move_axes(file, version, move, status);
}

/* SIP adds a polynomial of the offsets from CRPIX to each of them. `suffix` is "P" for the inverse. */
static void move_polynomials(fitsfile *file, const char *suffix, const rp_fits_move *move, int *status) {
    double terms[2][MOST_SIP_ORDER + 1][MOST_SIP_ORDER + 1];
    int orders[2];
    for (int i = 0; i < 2; i++) {
        orders[i] = (int)fmax(-1, fmin(MOST_SIP_ORDER, take(file, key("%c%s_ORDER", 'A' + i, suffix), -1)));
        for (int p = 0; p <= orders[i]; p++)
            for (int q = 0; p + q <= orders[i]; q++)
                terms[i][p][q] = take(file, key("%c%s_%d_%d", 'A' + i, suffix, p, q), NAN);
    }
    for (int i = 0; i < 2; i++) {
        int from = source_axis(move, i);
        if (orders[from] >= 0)
            fits_write_key_lng(file, key("%c%s_ORDER", 'A' + i, suffix).text, orders[from], NULL, status);
        for (int p = 0; p <= orders[from]; p++)
            for (int q = 0; p + q <= orders[from]; q++)
                put(file, key("%c%s_%d_%d", 'A' + i, suffix, p, q),
                    (from == i ? terms[from][p][q] : terms[from][q][p]) * pow(step(move, 0), p) *
                        pow(step(move, 1), q) / step(move, i),
                    status);
    }
}

/* For a pair of cards that grow with the pixel, such as XPIXSZ and YPIXSZ. */
static void move_sizes(fitsfile *file, const char *name, bool is_whole, const rp_fits_move *move,
                       int *status) {
    double sizes[2] = {take(file, key("X%s", name), NAN), take(file, key("Y%s", name), NAN)};
    for (int axis = 0; axis < 2; axis++) {
        double size = sizes[source_axis(move, axis)] * fabs(step(move, axis));
        if (!is_whole)
            put(file, key("%c%s", 'X' + axis, name), size, status);
        else if (size == floor(size) && fabs(size) <= RP_MAX_SIDE)
            fits_write_key_lng(file, key("%c%s", 'X' + axis, name).text, (long)size, NULL, status);
    }
}

void rp_fits_move_cards(fitsfile *file, const rp_fits_move *move, int *status) {
    if (*status || !rp_fits_is_moved(move))
        return;
    move_system(file, "", move, status);
    for (char version[2] = "A"; *version <= 'Z'; ++*version)
        move_system(file, version, move, status);
    if (only_shifts(move))
        return;
    move_polynomials(file, "", move, status);
    move_polynomials(file, "P", move, status);
    move_sizes(file, "PIXSZ", false, move, status);
    move_sizes(file, "BINNING", true, move, status);
}

#endif
