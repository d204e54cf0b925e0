#include "tools/rig/verdict.h"

#include "tools/rig/join.h"
#include "tools/rig/outliers.h"
#include "tools/rig/variety.h"

#include <math.h>
#include <string.h>

enum { FEWEST_VIEWS = 5 };

static const double least_tilt = 10; /* in degrees */
static const double most_outliers = 0.25, most_disagreeing = 1.0 / 3, good_coverage = 0.4;
/* Standard deviations, as shares of the focal length and of the rig's size. */
static const double most_spread = 0.01, most_spread_in_motion = 0.006, good_spread = 0.005;

const char *rp_next_finding(const rp_verdict *verdict, const char *finding) {
    size_t at = finding ? finding - verdict->findings.data + strlen(finding + 1) + 2 : 0;
    return at < verdict->findings.length ? verdict->findings.data + at : NULL;
}

static void add_names(const rp_bundle *bundle, rp_camera_mask cameras, rp_text *text) {
    rp_text_print(text, "camera%s", rp_plural(__builtin_popcount(cameras)));
    for (int i = 0, named = 0; i < bundle->camera_count; i++)
        if (cameras & rp_camera_bit(i))
            rp_text_print(text, "%s %s", named++ ? "," : "", bundle->cameras[i].name);
}

static rp_text *begin(rp_verdict *verdict, rp_level level, const rp_bundle *bundle, rp_camera_mask cameras) {
    verdict->failures += level == RP_FAILURE;
    rp_text_add(&verdict->findings, &(char){(char)level}, 1);
    add_names(bundle, cameras, &verdict->findings);
    rp_text_print(&verdict->findings, ": ");
    return &verdict->findings;
}

static void end(rp_verdict *verdict) {
    rp_text_add_zeros(&verdict->findings, 1);
}

#define FIND(verdict, level, bundle, cameras, ...)                                                           \
    (rp_text_print(begin((verdict), (level), (bundle), (cameras)), __VA_ARGS__), end(verdict))

/* ---- The corners ---- */

static void advise_on_board(const rp_target *target, const rp_other_grid *other, rp_text *text) {
    bool has_markers = target->is_charuco || other->dictionary;
    bool is_as_typed = other->columns == target->columns + target->is_charuco &&
                       other->rows == target->rows + target->is_charuco && has_markers == target->is_charuco;
    if (other->frames && !is_as_typed)
        rp_text_print(text, "; %d frame%s showed --board %s%dx%d", other->frames, rp_plural(other->frames),
                      has_markers ? "charuco:" : "", other->columns, other->rows);
    if (other->dictionary)
        rp_text_print(text, "; the markers are those of --dictionary %s", other->dictionary);
    rp_text_print(text, "; check the board's size, as --board counts %s",
                  has_markers ? "a ChArUco board's squares, across and then down"
                              : "a chessboard's inner corners and not its squares");
}

static void judge_sighting(const rp_bundle *bundle, int index, rp_verdict *verdict) {
    const rp_bundle_camera *camera = &bundle->cameras[index];
    const rp_target *target = bundle->target;
    /* A board that is typed too small is still found where the frame's edge cuts it to that size. */
    bool shows_larger = camera->other.frames > camera->boards &&
                        camera->other.columns * camera->other.rows >
                            (target->columns + target->is_charuco) * (target->rows + target->is_charuco);
    bool fails = camera->boards < FEWEST_VIEWS;
    if (!fails && !shows_larger)
        return;
    rp_text *text = begin(verdict, fails ? RP_FAILURE : RP_WARNING, bundle, rp_camera_bit(index));
    if (!camera->frames)
        rp_text_print(text, "it gave no frame that could be used; check it with `rigpipe probe`");
    else if (!camera->boards)
        rp_text_print(text, "no board was found in %d frame%s", camera->frames, rp_plural(camera->frames));
    else
        rp_text_print(text, "%sthe board was found in %d of %d frames", fails ? "too few views, as " : "",
                      camera->boards, camera->frames);
    if (2 * camera->boards < camera->frames)
        advise_on_board(target, &camera->other, text);
    if (fails && camera->frames)
        rp_text_print(text,
                      "; take at least %d views of it, and better 15, sharp and tilted in different ways",
                      FEWEST_VIEWS);
    end(verdict);
}

void rp_judge_sightings(const rp_bundle *bundle, rp_verdict *verdict) {
    for (int i = 0; i < bundle->camera_count; i++)
        judge_sighting(bundle, i, verdict);
}

/* ---- Each lens ---- */

static double share_left_out(const rp_bundle *bundle, int camera) {
    rp_fit_summary fit = rp_sum_up(bundle, camera);
    return (double)fit.corners_left_out / (fit.corners + fit.corners_left_out);
}

static void judge_lens(const rp_bundle *bundle, int index, rp_verdict *verdict) {
    const rp_bundle_camera *camera = &bundle->cameras[index];
    const double *errors = camera->model_errors;
    rp_camera_mask own = rp_camera_bit(index);
    rp_model_kind kind = camera->model.kind, best = RP_PINHOLE;
    for (rp_model_kind other = RP_FISHEYE; other > RP_PINHOLE; other--)
        best = 1.05 * errors[other] < errors[best] ? other : best;
    double rms = rp_sum_up(bundle, index).rms, most_rms = 1.5 * rp_pixel_scale(camera);
    int views = rp_count_distinct_views(bundle, index);
    double tilt = rp_tilt_range(bundle, index);
    if (errors[kind] > 1.5 * errors[best] + 0.1 && errors[best] < most_rms)
        FIND(verdict, RP_FAILURE, bundle, own,
             "the %s model does not fit its lens, and is %.1f times as far off as the %s model; give --lens "
             "%s, or leave --lens out",
             rp_models[kind].name, errors[kind] / errors[best], rp_models[best].name, rp_models[best].name);
    else if (rms > most_rms || share_left_out(bundle, index) > most_outliers)
        FIND(verdict, RP_FAILURE, bundle, own,
             "its corners do not fit this board, with an RMS of %.2f pixels after %.0f %% were left out; "
             "check the board's size in --board, that it is flat and sharp, and that zoom, focus and "
             "stabiliser stay fixed",
             rms, 100 * share_left_out(bundle, index));
    else if (views < FEWEST_VIEWS)
        FIND(verdict, RP_FAILURE, bundle, own,
             "its views are too similar, with only %d different pose%s of the board, where %d are needed; "
             "move and tilt the board between them",
             views, rp_plural(views), FEWEST_VIEWS);
    else if (tilt < least_tilt)
        FIND(verdict, RP_FAILURE, bundle, own,
             "its views are too similar, as the board's tilt varies by only %.0f degrees, which leaves the "
             "focal length open; tilt it by 20 to 45 degrees, in different directions",
             tilt);
}

void rp_judge_lenses(const rp_bundle *bundle, rp_verdict *verdict) {
    for (int i = 0; i < bundle->camera_count; i++)
        judge_lens(bundle, i, verdict);
}

/* ---- The rig ---- */

void rp_judge_links(const rp_bundle *bundle, rp_verdict *verdict) {
    rp_camera_mask first = rp_linked_cameras(bundle, 0, RP_FEWEST_SHARED), named = first;
    for (int camera = 1; camera < bundle->camera_count; camera++) {
        if (named & rp_camera_bit(camera))
            continue;
        rp_camera_mask group = rp_linked_cameras(bundle, camera, RP_FEWEST_SHARED) & ~named;
        named |= group;
        int shared = 0;
        for (int i = 0; i < bundle->camera_count; i++)
            shared += group & rp_camera_bit(i) ? rp_count_shared(bundle, i, first) : 0;
        rp_text *text = begin(verdict, RP_FAILURE, bundle, group);
        rp_text_print(text, "%s of the board %s shared with ", shared ? "too few views" : "no view",
                      shared ? "are" : "is");
        add_names(bundle, first, text);
        rp_text_print(text, "; show it to a camera of each group at once, in 5 or more poses, or calibrate "
                            "each group on its own");
        end(verdict);
    }
}

/* Of a camera's shared views. */
typedef struct agreement {
    int shared, disagreeing;
    double excess; /* as an RMS */
} agreement;

static agreement find_agreement(const rp_bundle *bundle, int camera) {
    agreement found = {0};
    RP_EACH_VIEW(view, bundle) {
        bool disagrees = view->state == RP_VIEW_DISAGREES;
        if (view->camera != camera || view->state == RP_VIEW_UNFIT ||
            (!disagrees && rp_shot_cameras(bundle, view) == rp_camera_bit(camera)))
            continue;
        found.shared++;
        found.disagreeing += disagrees;
        found.excess += pow(rp_view_excess(view), 2);
    }
    found.excess = sqrt(found.excess / fmax(found.shared, 1));
    return found;
}

static bool is_out_of_step(const rp_bundle *bundle, int camera, const agreement *found) {
    return found->excess >
           fmax(2 * rp_lone_noise(bundle, camera), 0.15 * rp_pixel_scale(&bundle->cameras[camera]));
}

void rp_judge_agreement(const rp_bundle *bundle, rp_verdict *verdict) {
    double shares[RP_MAX_RIG_CAMERAS], worst = 0, most_excess = 0;
    int left_out = 0;
    rp_camera_mask apart = 0, doubtful = 0, ambiguous = 0;
    for (int i = 0; i < bundle->camera_count; i++) {
        agreement found = find_agreement(bundle, i);
        shares[i] = found.disagreeing / fmax(found.shared, 1);
        worst = fmax(worst, shares[i]);
        most_excess = fmax(most_excess, found.excess);
        left_out += found.disagreeing;
        if (found.disagreeing || is_out_of_step(bundle, i, &found))
            doubtful |= rp_camera_bit(i);
        ambiguous |= bundle->cameras[i].is_ambiguous ? rp_camera_bit(i) : 0;
    }
    /* A camera that is out of step also costs its neighbours the shots that they share with it alone. */
    for (int i = 0; worst > most_disagreeing && i < bundle->camera_count; i++)
        apart |= shares[i] > 0.75 * worst ? rp_camera_bit(i) : 0;
    if (apart)
        FIND(verdict, RP_FAILURE, bundle, apart,
             "not synchronised, as in %.0f %% of the shared views the board is not where the other cameras "
             "see it, by %.1f pixels RMS; trigger the cameras together or hold the board still, check with "
             "`rigpipe probe` that each set's frames belong together, and that no camera moved or gives a "
             "mirror image",
             100 * worst, most_excess);
    else if (ambiguous)
        FIND(verdict, RP_FAILURE, bundle, ambiguous,
             "the views shared with other cameras are too similar to show which way round the board is; move "
             "and tilt it where they overlap, or use a ChArUco board");
    else if (doubtful)
        FIND(verdict, RP_WARNING, bundle, doubtful,
             "perhaps not exactly synchronised, as shared views disagree by up to %.1f pixels RMS, and %d of "
             "them had to be left out; trigger the cameras together or hold the board still",
             most_excess, left_out);
}

/* The furthest camera from the first. For cameras at nearly one place, a share of the board's distance. */
static double rig_size(const rp_bundle *bundle, double share) {
    double size = 0;
    RP_EACH_VIEW(view, bundle)
        size += rp_vector_length(view->lone_pose.translation) / bundle->view_count * share;
    for (int i = 0; i < bundle->camera_count; i++)
        size = fmax(size, rp_vector_length(bundle->cameras[i].pose.translation));
    return size;
}

static void judge_spread(const rp_bundle *bundle, int camera, rp_verdict *verdict) {
    const rp_spread *spread = &bundle->cameras[camera].spread;
    agreement found = find_agreement(bundle, camera);
    /* A turn of the camera makes up for most of an error in its centre. */
    double lens = fmax(spread->focal, spread->centre / 2),
           position = spread->position / rig_size(bundle, 0.2);
    /* A repeated view repeats its errors too. */
    double factor = sqrt(rp_sum_up(bundle, camera).views / fmax(rp_count_distinct_views(bundle, camera), 1));
    /* Where the board has moved, errors reach twice the spread, and a pair's depths inherit them. */
    if (bundle->views_disagree && factor * spread->position > most_spread_in_motion * rig_size(bundle, 0.1)) {
        FIND(verdict, RP_FAILURE, bundle, rp_camera_bit(camera),
             "its position is uncertain by %.1f mm, as the cameras do not see the board in quite the same "
             "place; "
             "they may not be synchronised, so trigger them together or rest the board on something, keep it "
             "flat, and take more views",
             1000 * factor * spread->position);
        return;
    }
    double worst = fmax(lens, position);
    if (worst * factor <= good_spread)
        return;
    bool fails = !(worst * factor <= most_spread);
    rp_text *text = begin(verdict, fails ? RP_FAILURE : RP_WARNING, bundle, rp_camera_bit(camera));
    if (position > lens)
        rp_text_print(text, "its position is uncertain by %.1f mm", 1000 * factor * spread->position);
    else
        rp_text_print(text, "its lens is uncertain by %.1f %%", fmin(100 * factor * lens, 100));
    if (is_out_of_step(bundle, camera, &found))
        rp_text_print(text, ", as it is not exactly synchronised; hold the board still, and take more views");
    else
        rp_text_print(text,
                      ", as its views are too few or too similar; take more, with the board nearer, tilted "
                      "further, and %s",
                      position > lens ? "where the cameras overlap" : "all over the frame");
    end(verdict);
}

void rp_judge_precision(const rp_bundle *bundle, rp_verdict *verdict) {
    rp_camera_mask uncovered = 0;
    double least = 1;
    for (int i = 0; i < bundle->camera_count; i++) {
        judge_spread(bundle, i, verdict);
        double coverage = rp_coverage(bundle, i);
        uncovered |= coverage < good_coverage ? rp_camera_bit(i) : 0;
        least = fmin(least, coverage);
    }
    if (uncovered)
        FIND(verdict, RP_WARNING, bundle, uncovered,
             "the board covered as little as %.0f %% of the frame, and the distortion elsewhere is a guess; "
             "show it near the edges and corners too",
             100 * least);
}
