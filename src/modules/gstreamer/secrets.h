/* Keeps the passwords and keys of a pipeline out of what GStreamer says about it. */
#ifndef RP_MODULES_GSTREAMER_SECRETS_H
#define RP_MODULES_GSTREAMER_SECRETS_H

/* The message, with each URL cut down to its host, and *** for each secret of `pipeline`. Release it with
 * g_free. */
char *rp_gst_hide_secrets(const char *message, const char *pipeline);

#endif
