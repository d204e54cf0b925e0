/* Two cameras' sights of one point lie in one plane through both cameras. Sorted by that plane's angle, each
 * spot has only a few partners. Where such a pair meets, the other cameras are asked for a spot. Matches then
 * take their spots in order of merit, and the search is repeated among the spots that are left. */
#include "geometry/triangulation.h"

#include "geometry/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct rp_sight_match {
    rp_meeting meeting;
    int count;
    rp_sight **sights;
} match;

/* The plane through a sight and the other camera of a pair. */
typedef struct plane {
    double angle, slack; /* about the baseline; and how far the tolerance could turn it */
    rp_sight *sight;
} plane;

typedef struct matcher {
    rp_sights cameras[RP_MAX_VIEWS];
    int count;
    double tolerance;
    /* The best match that starts from each sight, camera after camera. */
    match *best;
    int first_match[RP_MAX_VIEWS + 1];
    rp_sight **members; /* their memory */
    match **ranking;
    plane *planes;
    match *accepted;
    int accepted_count;
    rp_sight **accepted_members; /* their memory, and where it is free */
    size_t members_used;
} matcher;

static int compare_planes(const void *first, const void *second) {
    const plane *a = first, *b = second;
    return a->angle != b->angle ? (a->angle > b->angle ? 1 : -1)
                                : (a->sight > b->sight) - (a->sight < b->sight);
}

/* More cameras come first, and then a closer fit. */
static bool is_better(const match *a, const match *b) {
    return a->count != b->count ? a->count > b->count : a->meeting.squares < b->meeting.squares;
}

static int compare_matches(const void *first, const void *second) {
    const match *a = *(match *const *)first, *b = *(match *const *)second;
    return is_better(a, b) ? -1 : is_better(b, a) ? 1 : (a > b) - (a < b);
}

/* Of the unused sights, in order. Returns how many there are. */
static int list_planes(const rp_sights *camera, const double across[2][3], double tolerance, plane *planes) {
    const double least_sine =
        0.1; /* nearer to the baseline, a pair says little; other pairs find such points */
    int count = 0;
    for (rp_sight *sight = camera->all; sight < camera->all + camera->count; sight++) {
        if (sight->is_used)
            continue;
        double x = rp_vector_dot(sight->direction, across[0]), y = rp_vector_dot(sight->direction, across[1]);
        double sine = fmax(sqrt(x * x + y * y), least_sine);
        planes[count++] = (plane){atan2(y, x), tolerance * sight->spread / sine, sight};
    }
    qsort(planes, count, sizeof *planes, compare_planes);
    return count;
}

/* Where the two sights pass closest, nearer to the one that is surer there. False if that is behind them. */
static bool intersect(const rp_sight *a, const rp_sight *b, const double baseline[3], double point[3]) {
    double cosine = rp_vector_dot(a->direction, b->direction), sine_squared = 1 - cosine * cosine;
    double along_a = rp_vector_dot(baseline, a->direction), along_b = rp_vector_dot(baseline, b->direction);
    double depth_a = (along_a - cosine * along_b) / sine_squared, depth_b = depth_a * cosine - along_b;
    if (!(sine_squared > 1e-12 && depth_a > 0 && depth_b > 0))
        return false;
    double width_a = depth_a * a->spread, width_b = depth_b * b->spread;
    double share = width_a * width_a / (width_a * width_a + width_b * width_b);
    for (int axis = 0; axis < 3; axis++) {
        double on_a = depth_a * a->direction[axis], on_b = baseline[axis] + depth_b * b->direction[axis];
        point[axis] = a->origin[axis] + on_a + share * (on_b - on_a);
    }
    return true;
}

static bool fits(const matcher *self, rp_sight *const *sights, int count, rp_meeting *meeting) {
    return rp_refine_meeting(sights, count, meeting) && meeting->worst <= self->tolerance * self->tolerance;
}

/* Adds the other cameras' sights to a pair. False as soon as it cannot get as many as are `needed`. */
static bool complete(const matcher *self, int a, int b, int needed, match *found) {
    for (int camera = 0, left = self->count - 2; camera < self->count; camera++) {
        if (camera == a || camera == b)
            continue;
        if (found->count + left-- < needed)
            return false;
        rp_meeting moved = found->meeting;
        found->sights[found->count] = rp_find_sight(&self->cameras[camera], moved.point);
        if (found->sights[found->count] && fits(self, found->sights, found->count + 1, &moved)) {
            found->meeting = moved;
            found->count++;
        }
    }
    return found->count >= needed && fits(self, found->sights, found->count, &found->meeting);
}

static void try_pair(matcher *self, int a, int b, rp_sight *first, rp_sight *second, const double baseline[3],
                     int needed) {
    rp_sight *sights[RP_MAX_VIEWS];
    sights[0] = first;
    sights[1] = second;
    match found = {.count = 2, .sights = sights};
    match *best = &self->best[self->first_match[a] + (first - self->cameras[a].all)];
    if (intersect(first, second, baseline, found.meeting.point) &&
        complete(self, a, b, best->count > needed ? best->count : needed, &found) &&
        is_better(&found, best)) {
        found.sights = memcpy(best->sights, sights, found.count * sizeof(rp_sight *));
        *best = found;
    }
}

static void find_baseline(const matcher *self, int a, int b, double baseline[3]) {
    for (int axis = 0; axis < 3; axis++)
        baseline[axis] = self->cameras[b].origin[axis] - self->cameras[a].origin[axis];
}

static double widest_slack(const plane *planes, const plane *end) {
    double widest = 0;
    for (; planes < end; planes++)
        widest = fmax(widest, planes->slack);
    return widest;
}

static void search_pair(matcher *self, int a, int b, int needed) {
    double baseline[3], along[3], across[2][3];
    find_baseline(self, a, b, baseline);
    if (rp_vector_dot(baseline, baseline) == 0)
        return;
    rp_vector_normalize(memcpy(along, baseline, sizeof along));
    rp_vector_basis(along, across);
    plane *firsts = self->planes;
    plane *seconds = firsts + list_planes(&self->cameras[a], across, self->tolerance, firsts);
    int count = list_planes(&self->cameras[b], across, self->tolerance, seconds);
    double window = fmin(widest_slack(firsts, seconds) + widest_slack(seconds, seconds + count), M_PI);
    /* Angles go round, so the second camera's planes are walked as three turns, one after the other. */
    int start = 0;
    for (const plane *first = firsts; first < seconds; first++) {
        for (int i = start; i < 3 * count; i++) {
            int turn = (i >= count) + (i >= 2 * count);
            const plane *second = &seconds[i - turn * count];
            double apart = second->angle + 2 * M_PI * (turn - 1) - first->angle;
            if (apart > window)
                break;
            start += apart < -window;
            if (fabs(apart) <= first->slack + second->slack)
                try_pair(self, a, b, first->sight, second->sight, baseline, needed);
        }
    }
}

static bool is_free(const match *candidate) {
    for (int i = 0; i < candidate->count; i++)
        if (candidate->sights[i]->is_used && !candidate->sights[i]->lender)
            return false;
    return true;
}

/* A match lends only its worst sight, and only once. */
static void give_up_worst(match *lender) {
    lender->sights[lender->meeting.worst_sight] = lender->sights[--lender->count];
    rp_refine_meeting(lender->sights, lender->count, &lender->meeting);
}

static void keep_match(matcher *self, const match *found) {
    match *kept = &self->accepted[self->accepted_count++];
    *kept = *found;
    kept->sights =
        memcpy(self->accepted_members + self->members_used, found->sights, found->count * sizeof(rp_sight *));
    self->members_used += found->count;
    for (int i = 0; i < found->count; i++) {
        rp_sight *sight = found->sights[i];
        if (sight->lender)
            give_up_worst(sight->lender);
        sight->lender = NULL;
        sight->is_used = true;
    }
}

/* Returns whether some match lost a spot to a better one, and so may fit again without it. */
static bool accept_matches(matcher *self) {
    int count = 0;
    for (match *found = self->best; found < self->best + self->first_match[self->count]; found++)
        if (found->count)
            self->ranking[count++] = found;
    qsort(self->ranking, count, sizeof(match *), compare_matches);
    bool has_losers = false;
    for (int rank = 0; rank < count; rank++) {
        match *found = self->ranking[rank];
        if (is_free(found))
            keep_match(self, found);
        else
            has_losers |= !found->sights[0]->is_used;
        found->count = 0;
    }
    return has_losers;
}

/* The camera whose view crosses the first's most steeply, judged by a sight of each. */
static int choose_partner(const matcher *self) {
    int partner = 1;
    double least = INFINITY;
    for (int b = 1; b < self->count; b++) {
        const rp_sights *first = self->cameras, *other = first + b;
        double cosine = fabs(
            rp_vector_dot(first->all[first->count / 2].direction, other->all[other->count / 2].direction));
        if (cosine < least) {
            least = cosine;
            partner = b;
        }
    }
    return partner;
}

static void match_the_rest(matcher *self, int least_cameras) {
    enum { MOST_ROUNDS = 4 };
    for (int round = 0; round < MOST_ROUNDS; round++) {
        for (int a = 0; a < self->count; a++)
            for (int b = a + 1; b < self->count; b++)
                search_pair(self, a, b, least_cameras);
        if (!accept_matches(self))
            break;
    }
}

/* Two particles that touch in a frame are one spot, which fits neither well. A match that has cameras to
 * spare offers such a spot to one that has too few. Returns whether any did. */
static bool offer_poor_fits(matcher *self, int least_cameras) {
    const double poor = self->tolerance / 3;
    bool any = false;
    for (match *kept = self->accepted; kept < self->accepted + self->accepted_count; kept++) {
        if (kept->count > least_cameras && kept->meeting.worst > poor * poor) {
            kept->sights[kept->meeting.worst_sight]->lender = kept;
            any = true;
        }
    }
    return any;
}

static void match_all(matcher *self, int least_cameras, rp_text *points) {
    /* One pair finds what all cameras see. That usually leaves few spots for the search over all pairs. */
    search_pair(self, 0, choose_partner(self), self->count);
    accept_matches(self);
    match_the_rest(self, least_cameras);
    if (offer_poor_fits(self, least_cameras))
        match_the_rest(self, least_cameras);
    for (const match *kept = self->accepted; kept < self->accepted + self->accepted_count; kept++) {
        const double *at = kept->meeting.point;
        rp_point point = {at[0], at[1], at[2], sqrt(kept->meeting.squares / kept->count), kept->count};
        rp_text_add(points, (const char *)&point, sizeof point);
    }
}

static bool prepare(matcher *self, const rp_spot_view *views, int count) {
    for (const rp_spot_view *view = views; view < views + count; view++) {
        if (!view->count)
            continue;
        rp_sights *camera = &self->cameras[self->count++];
        /* A pair's own offsets add to those of the spot that is looked for. */
        if (!rp_sights_init(camera, view, 2 * self->tolerance))
            return false;
        self->first_match[self->count] = self->first_match[self->count - 1] + camera->count;
    }
    size_t sights = self->first_match[self->count] + 1;
    self->best = calloc(sights, sizeof(match));
    self->members = malloc((sights * self->count + 1) * sizeof(rp_sight *));
    self->ranking = malloc(sights * sizeof(match *));
    self->planes = malloc(sights * sizeof(plane));
    /* A match uses up two sights or more, and lends at most one. */
    self->accepted = malloc(sights * sizeof(match));
    self->accepted_members = malloc(2 * sights * sizeof(rp_sight *));
    if (!self->accepted || !self->accepted_members || !self->best || !self->members || !self->ranking ||
        !self->planes)
        return false;
    for (size_t i = 0; i < sights; i++)
        self->best[i].sights = self->members + i * self->count;
    return true;
}

void rp_triangulate(const rp_spot_view *views, int count, double tolerance, int least_cameras,
                    rp_text *points) {
    matcher self = {.tolerance = tolerance};
    if (!prepare(&self, views, count))
        points->failed = true;
    else if (self.count >= least_cameras)
        match_all(&self, least_cameras, points);
    for (int i = 0; i < self.count; i++)
        rp_sights_free(&self.cameras[i]);
    free(self.accepted);
    free(self.accepted_members);
    free(self.best);
    free(self.members);
    free(self.ranking);
    free(self.planes);
}
