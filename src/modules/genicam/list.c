/* What `rigpipe devices --network` says. */
#include "capture/live/cameras.h"
#include "core/module.h"
#include "modules/genicam/controls.h"
#include "modules/genicam/find.h"
#include "modules/genicam/mode.h"

#include <stdlib.h>

static void describe_camera(const char *id, rp_text *text) {
    ArvCamera *camera;
    rp_error why;
    if (rp_genicam_open(id, NULL, &camera, &why) != RP_OK) {
        rp_text_print(text, "\n  %s", why.message);
        return;
    }
    rp_text_print(text, "\n  --pixel-format:");
    rp_genicam_describe_formats(camera, true, text);
    rp_text foreign = {0};
    rp_genicam_describe_formats(camera, false, &foreign);
    if (foreign.length)
        rp_text_print(text, "\n  formats that rigpipe does not read:%s", foreign.data);
    free(foreign.data);
    rp_genicam_describe_features(camera, text);
    g_object_unref(camera);
}

RP_MODULE_ENTRY rp_camera_lister rp_genicam_cameras;

void rp_genicam_cameras(rp_text *text) {
    size_t start = text->length;
    char **cameras = rp_genicam_list();
    for (char **camera = cameras; *camera; camera += 3) {
        rp_text_print(text, "camera genicam:%s: serial number %s, at %s", camera[0], camera[1], camera[2]);
        describe_camera(camera[0], text);
        rp_text_print(text, "\n");
    }
    if (!*cameras)
        rp_text_print(text, "genicam: no camera on USB or the network\n");
    g_strfreev(cameras);
    /* Anything on the network may answer, and this goes to a terminal. */
    for (size_t i = start; !text->failed && i < text->length; i++)
        if (text->data[i] != '\n' && !g_ascii_isprint(text->data[i]))
            text->data[i] = '?';
}
