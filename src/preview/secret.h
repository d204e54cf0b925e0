/* The secret that is the first part of every path, so that only those who were given the address can look. */
#ifndef RP_PREVIEW_SECRET_H
#define RP_PREVIEW_SECRET_H

#include "core/error.h"

enum { RP_SECRET_BYTES = 65 };

/* RIGPIPE_PREVIEW_SECRET where that is set, else 128 random bits in hexadecimal. */
int rp_secret_make(char secret[RP_SECRET_BYTES], rp_error *error);
/* What follows "/SECRET" in the path; NULL if it begins otherwise. The time that this takes does not tell how
 * much of a guess was right. */
const char *rp_path_after_secret(const char *path, const char *secret);

#endif
