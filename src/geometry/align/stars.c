/* Each bright star makes triangles with its nearest neighbours. Two triangles of one shape suggest a
 * similarity; the one that pairs most bright stars is then fitted to all stars. */
#include "geometry/align/stars.h"

#include <complex.h>
#include <stdlib.h>

/* Few stars are quick to try. More help where the fields overlap little, or rank their stars otherwise. */
enum {
    FEW_BRIGHT = 40,
    MANY_BRIGHT = 160,
    NEIGHBOURS = 5,
    TRIANGLES_A_STAR = NEIGHBOURS * (NEIGHBOURS - 1) / 2
};
static const double TOLERANCE = 2; /* pixels */

typedef struct triangle {
    float complex shape;        /* the nearer neighbour's offset over the further one's */
    float complex corner, side; /* the star, and the further one's offset */
} triangle;

typedef struct guess {
    rp_transform to_reference;
    rp_position anchor; /* in the moving field; the guess is less sure further from there */
    double slack;       /* in pixels for each pixel of that distance */
    int paired;
} guess;

static float complex place_of(const rp_star *star) {
    return CMPLXF(star->x, star->y);
}

static float squared(float complex z) {
    return crealf(z) * crealf(z) + cimagf(z) * cimagf(z);
}

static int compare_x(const void *first, const void *second) {
    const rp_star *a = first, *b = second;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* The strongest `count` stars, in the order that `nearest` needs. */
static void sort_by_x(const rp_star_field *field, int count, rp_star_field *sorted) {
    *sorted = *field;
    sorted->count = count < field->count ? count : field->count;
    qsort(sorted->stars, sorted->count, sizeof(rp_star), compare_x);
}

/* NULL if there is none within `reach`. */
static const rp_star *nearest(const rp_star_field *sorted, rp_position at, double reach) {
    const rp_star *star = sorted->stars, *end = star + sorted->count, *found = NULL;
    for (int left = sorted->count; left > 1; left -= left / 2)
        star += star[left / 2].x < at.x - reach ? left / 2 : 0;
    for (double least = reach * reach; star < end && star->x <= at.x + reach; star++) {
        double square = (star->x - at.x) * (star->x - at.x) + (star->y - at.y) * (star->y - at.y);
        found = square <= least ? star : found;
        least = square <= least ? square : least;
    }
    return found;
}

/* In pixels. */
static double uncertainty(const rp_star *star) {
    return 0.02 + 1.5 / star->strength;
}

/* `matches` may be NULL. */
static int pair_stars(const rp_star_field *sorted, const rp_star_field *moving, const guess *by,
                      rp_point_match *matches) {
    int count = 0;
    bool is_taken[RP_MOST_STARS] = {0};
    for (const rp_star *star = moving->stars; star < moving->stars + moving->count; star++) {
        double reach = TOLERANCE + by->slack * (fabs(star->x - by->anchor.x) + fabs(star->y - by->anchor.y));
        const rp_star *partner =
            nearest(sorted, rp_transform_apply(&by->to_reference, star->x, star->y), reach);
        if (!partner || is_taken[partner - sorted->stars])
            continue;
        is_taken[partner - sorted->stars] = true;
        double weight = 1 / (pow(uncertainty(star), 2) + pow(uncertainty(partner), 2));
        if (matches)
            matches[count] =
                (rp_point_match){{partner->x, partner->y}, {star->x, star->y}, weight, 0, weight};
        count++;
    }
    return count;
}

static int list_triangles(const rp_star_field *field, triangle *triangles) {
    int count = 0;
    for (const rp_star *star = field->stars; star < field->stars + field->count; star++) {
        float complex offsets[NEIGHBOURS + 1];
        int found = 0;
        for (const rp_star *other = field->stars; other < field->stars + field->count; other++) {
            float complex offset = place_of(other) - place_of(star);
            if (squared(offset) < 4 * TOLERANCE * TOLERANCE)
                continue;
            int place = found;
            for (; place > 0 && squared(offsets[place - 1]) > squared(offset); place--)
                offsets[place] = offsets[place - 1];
            offsets[place] = offset;
            found += found < NEIGHBOURS;
        }
        for (int far = 1; far < found; far++)
            for (int near = 0; near < far; near++)
                triangles[count++] = (triangle){offsets[near] / offsets[far], place_of(star), offsets[far]};
    }
    return count;
}

static guess guess_from(const triangle *reference, const triangle *moving) {
    double complex turn = reference->side / moving->side, shift = reference->corner - turn * moving->corner;
    return (guess){
        {{creal(turn), -cimag(turn), creal(shift), cimag(turn), creal(turn), cimag(shift), 0, 0, 1}},
        {crealf(moving->corner), cimagf(moving->corner)},
        .slack = 0.01};
}

/* Whether the transform takes the one triangle's corner to the other's. */
static bool explains(const rp_transform *to_reference, const triangle *reference, const triangle *moving) {
    rp_position at = rp_transform_apply(to_reference, crealf(moving->corner), cimagf(moving->corner));
    return hypot(at.x - crealf(reference->corner), at.y - cimagf(reference->corner)) < 4 * TOLERANCE;
}

/* The best guess from the `bright` strongest stars, leaving out what `known` explains, unless that is NULL.
 */
static guess search(const rp_star_field *reference, const rp_star_field *moving, int bright,
                    const rp_transform *known) {
    rp_star_field these, those;
    triangle ours[MANY_BRIGHT * TRIANGLES_A_STAR], theirs[MANY_BRIGHT * TRIANGLES_A_STAR];
    sort_by_x(reference, bright, &these);
    sort_by_x(moving, bright, &those);
    int our_count = list_triangles(&these, ours), their_count = list_triangles(&those, theirs);
    guess best = {0};
    for (const triangle *a = ours; a < ours + our_count; a++) {
        float length = cabsf(a->side), tolerance = 0.005f + 0.7f / length;
        for (const triangle *b = theirs; b < theirs + their_count; b++) {
            if (squared(a->shape - b->shape) > tolerance * tolerance ||
                fabsf(log2f(cabsf(b->side) / length)) > 2 || (known && explains(known, a, b)))
                continue;
            guess next = guess_from(a, b);
            next.paired = pair_stars(&these, &those, &next, NULL);
            best = next.paired > best.paired ? next : best;
        }
    }
    return best;
}

static int count_inside(const rp_star_field *field, const rp_transform *to_other,
                        const rp_star_field *other) {
    int count = 0;
    for (const rp_star *star = field->stars; star < field->stars + field->count; star++) {
        rp_position at = rp_transform_apply(to_other, star->x, star->y);
        count += at.x >= 0 && at.y >= 0 && at.x < other->width && at.y < other->height;
    }
    return count;
}

/* How many fits would pair so many stars so closely, if the fields were unrelated. Two pairs give a
 * similarity, and a wider model can bend to two more. */
static double count_chance_fits(const rp_star_field *reference, const rp_star_field *moving,
                                const rp_point_match *matches, const rp_star_fit *fit) {
    const double *m = fit->to_reference.at,
                 density = (double)reference->count / reference->width / reference->height;
    const bool is_similarity = fabs(m[0] - m[4]) + fabs(m[1] + m[3]) < 1e-9;
    double least = INFINITY;
    for (int step = 0; step < 4; step++) {
        const double radius = TOLERANCE / (1 << step);
        double chances = pow((double)reference->count * moving->count, 2) / 2;
        int beyond = is_similarity ? -2 : -4; /* the pairs that the transform does not need */
        for (const rp_point_match *match = matches; match < matches + fit->matched; match++) {
            rp_position at = rp_transform_apply(&fit->to_reference, match->moving.x, match->moving.y);
            if (hypot(at.x - match->reference.x, at.y - match->reference.y) <= radius && ++beyond > 0)
                chances *= M_PI * radius * radius * density * (moving->count - 1 - beyond) / beyond;
        }
        least = beyond >= 2 ? fmin(least, chances) : least;
    }
    return least;
}

/* Any three stars fit some guess, and dense fields pair more by chance. */
static bool is_beyond_chance(const rp_star_field *reference, const rp_star_field *moving,
                             const rp_point_match *matches, const rp_star_fit *fit) {
    rp_transform to_moving = rp_transform_inverse(fit->to_reference);
    int ours = count_inside(reference, &to_moving, moving),
        theirs = count_inside(moving, &fit->to_reference, reference);
    return fit->matched >= 0.75 * fmax(reference->count, moving->count) ||
           (fit->matched >= 0.25 * fmin(ours, theirs) &&
            count_chance_fits(reference, moving, matches, fit) < 3e-3);
}

static bool stands_still(const rp_point_match *matches, int count, const rp_transform *to_reference) {
    int still = 0;
    for (const rp_point_match *match = matches; match < matches + count; match++) {
        rp_position at = rp_transform_apply(to_reference, match->moving.x, match->moving.y);
        still += hypot(at.x - match->moving.x, at.y - match->moving.y) < 0.25;
    }
    return 2 * still > count;
}

static rp_star_fit match_from_brightest(const rp_star_field *reference, const rp_star_field *moving,
                                        rp_align_model model, int bright) {
    guess best = search(reference, moving, bright, NULL);
    rp_star_field sorted;
    rp_point_match matches[RP_MOST_STARS];
    int count = best.paired;
    /* The bright stars first, as among all a loose guess would pair many wrongly. */
    for (int round = 0; count >= 3 && round < 3; round++, best.slack = 0) {
        rp_star_field chosen;
        sort_by_x(reference, round ? RP_MOST_STARS : bright, &sorted);
        sort_by_x(moving, round ? RP_MOST_STARS : bright, &chosen);
        count = pair_stars(&sorted, &chosen, &best, matches);
        count = rp_fit_matches(matches, count, RP_ALIGN_HOMOGRAPHY, &best.to_reference) < TOLERANCE / 2
                    ? count
                    : 0;
    }
    rp_star_fit fit = {best.to_reference, .matched = count};
    /* A regular pattern of dots matches in many ways. */
    if (count < 3 || !is_beyond_chance(reference, moving, matches, &fit) ||
        search(reference, moving, bright, &fit.to_reference).paired > 0.8 * best.paired)
        return (rp_star_fit){0};
    fit.is_still = stands_still(matches, count, &fit.to_reference);
    fit.exceeds_model =
        model != RP_ALIGN_HOMOGRAPHY && rp_fit_matches(matches, count, model, &fit.to_reference) > TOLERANCE;
    return fit;
}

static rp_star_fit match(const rp_star_field *reference, const rp_star_field *moving, rp_align_model model) {
    rp_star_fit fit = match_from_brightest(reference, moving, model, FEW_BRIGHT);
    bool has_more = reference->count > FEW_BRIGHT || moving->count > FEW_BRIGHT;
    return !fit.matched && has_more ? match_from_brightest(reference, moving, model, MANY_BRIGHT) : fit;
}

static void drop_still_stars(const rp_star_field *field, const rp_star_field *other, rp_star_field *left) {
    rp_star_field sorted;
    sort_by_x(other, RP_MOST_STARS, &sorted);
    *left = (rp_star_field){.width = field->width, .height = field->height};
    for (const rp_star *star = field->stars; star < field->stars + field->count; star++)
        if (!nearest(&sorted, (rp_position){star->x, star->y}, 4 * uncertainty(star)))
            left->stars[left->count++] = *star;
}

/* A hot pixel that was blurred or demosaiced looks like a star, but lies at a pixel's centre. */
static int count_centred(const rp_star_field *field) {
    int count = 0;
    for (const rp_star *star = field->stars; star < field->stars + field->count; star++)
        count += fabsf(star->x - roundf(star->x)) < 0.12f && fabsf(star->y - roundf(star->y)) < 0.12f;
    return count;
}

/* Whether what stands still is defects, while the stars have moved too far or gone behind a cloud. `lost`
 * holds the reference's points that did not stand still. */
static bool are_stars_lost(const rp_star_field *reference, const rp_star_field *lost) {
    const int still = reference->count - lost->count,
              centred = count_centred(reference) - count_centred(lost);
    int strong = 0; /* faint ones come and go with the noise */
    while (strong < lost->count && lost->stars[strong].strength > 12)
        strong++;
    return centred >= 3 && 2 * centred > still && strong >= 2 && 3 * strong > still - centred;
}

rp_star_fit rp_match_stars(const rp_star_field *reference, const rp_star_field *moving, rp_align_model model,
                           bool same_sensor) {
    if (!same_sensor)
        return match(reference, moving, model);
    rp_star_field these, those;
    drop_still_stars(reference, moving, &these);
    drop_still_stars(moving, reference, &those);
    rp_star_fit fit = match(&these, &those, model);
    fit.has_defects = moving->count - those.count >= 3;
    if ((fit.matched && !fit.is_still) || those.count == moving->count)
        return fit;
    fit = match(reference, moving, model);
    if ((fit.is_still || !fit.matched) && are_stars_lost(reference, &these))
        return (rp_star_fit){.hides_motion = true};
    /* Behind a cloud, only the defects are left. */
    bool has_lost_stars = 2 * fit.matched < reference->count &&
                          these.stars[0].strength >= reference->stars[reference->count / 4].strength;
    return fit.is_still && has_lost_stars ? (rp_star_fit){0} : fit;
}
