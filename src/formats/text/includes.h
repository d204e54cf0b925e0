/* The #include lines of a user's source, found without preprocessing it. */
#ifndef RP_FORMATS_TEXT_INCLUDES_H
#define RP_FORMATS_TEXT_INCLUDES_H

/* What the next one names, from its first character: a quote, '<' or a macro. NULL if there is none. */
const char *rp_next_include(const char *code);

#endif
