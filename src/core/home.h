/* The ~ that no shell has expanded: in a settings file, in quotes, or after an =. */
#ifndef RP_CORE_HOME_H
#define RP_CORE_HOME_H

/* A copy in which a leading ~, ~/ or ~USER/ is that home folder. Free it; NULL if memory ran out. */
char *rp_expand_home(const char *path);
/* The same for an input, which may be NAME=PATH. */
char *rp_expand_home_of_input(const char *input);

#endif
