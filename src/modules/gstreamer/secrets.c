#include "modules/gstreamer/secrets.h"

#include "modules/gstreamer/replace.h"

/* A URL's password; or the value, quoted or bare, of a property or parameter with a telling name. */
static const char secret_pattern[] = "://[^\\s:/@]*:(\\S+)@|"
                                     "(?:pass|password|passwd|passphrase|pwd?|secret|token|key|auth)\\s*=\\s*"
                                     "(?:\"((?:\\\\.|[^\"])+)\"|'([^']+)'|((?:\\\\.|[^\\s\"])+))";
/* The path goes too, as streaming services put their keys there. */
static const char url_pattern[] = "(?<!file)://(?:\\S*@)?([^\\s/?\"',)]*)(?:[/?][^\\s\"]*)?";

static void hide(char **text, const char *secret) {
    char *unescaped = rp_gst_replace(secret, "\\", "");
    for (int i = 0; i < 2 && *unescaped; i++) {
        char *hidden = rp_gst_replace(*text, i ? unescaped : secret, "***");
        g_free(*text);
        *text = hidden;
    }
    g_free(unescaped);
}

char *rp_gst_hide_secrets(const char *message, const char *pipeline) {
    GRegex *urls = g_regex_new(url_pattern, G_REGEX_RAW, 0, NULL);
    GRegex *secrets = g_regex_new(secret_pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    char *text = g_strdup(message);
    GMatchInfo *match;
    for (g_regex_match(secrets, pipeline, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *secret = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
        hide(&text, secret);
        g_free(secret);
    }
    char *result = g_regex_replace(urls, text, -1, 0, "://\\1", 0, NULL);
    g_match_info_free(match);
    g_free(text);
    g_regex_unref(secrets);
    g_regex_unref(urls);
    return result ? result : g_strdup("***");
}
