/* The file of --config: YAML whose keys are long options, `inputs` and `pipeline`. */
#ifndef RP_FORMATS_TEXT_CONFIG_H
#define RP_FORMATS_TEXT_CONFIG_H

#include "core/error.h"

/* `key` is spelt with dashes, and none in front. Both strings last only for the call. A list gives one call
 * for each item, and a mapping one with NAME=VALUE for each pair; `pipeline` always comes as one text. An
 * option's unquoted yes, no, on, off, true or false, in any letter case, comes as "true" or "false"; all else
 * comes as typed. */
typedef int rp_config_setting(void *user, const char *key, const char *value, rp_error *error);

/* Calls `setting` in the file's order, until it fails; its message then gets "PATH: line N: " in front. Which
 * keys exist is for `setting` to say. */
int rp_config_read(const char *path, rp_config_setting *setting, void *user, rp_error *error);

#endif
