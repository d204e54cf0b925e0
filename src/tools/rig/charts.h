/* The pictures of a calibration's report, as SVG within HTML. The report's style sheet colours them. */
#ifndef RP_TOOLS_RIG_CHARTS_H
#define RP_TOOLS_RIG_CHARTS_H

#include "core/text.h"
#include "tools/rig/bundle.h"

/* Adds any bytes so that a browser shows them as text. */
void rp_html_add(rp_text *page, const char *words);

/* The corners in the camera's frame. */
void rp_draw_coverage(const rp_bundle *bundle, int camera, rp_text *page);
/* The corners' residuals, with a ring at their RMS. */
void rp_draw_residuals(const rp_bundle *bundle, int camera, rp_text *page);
/* A bar for each view's RMS. */
void rp_draw_view_errors(const rp_bundle *bundle, int camera, rp_text *page);

typedef enum rp_viewpoint { RP_FROM_ABOVE, RP_FROM_BEHIND, RP_FROM_THE_RIGHT } rp_viewpoint;
/* The cameras and the boards, with the first camera taken as upright. */
void rp_draw_poses(const rp_bundle *bundle, rp_viewpoint from, rp_text *page);

#endif
