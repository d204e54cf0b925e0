/* Bytes to UTF-8 text, through iconv. */
#ifndef RP_FORMATS_TEXT_ENCODING_H
#define RP_FORMATS_TEXT_ENCODING_H

#include "core/text.h"

/* The value is the size of a code unit. UTF-16 must start with a byte order mark. */
typedef enum rp_encoding { RP_UTF8 = 1, RP_UTF16 = 2 } rp_encoding;

/* Appends the bytes as valid UTF-8, with '?' for each code unit that does not decode. If the C library has no
 * converter for the encoding, it marks the text as failed and gives false. */
bool rp_text_add_decoded(rp_text *text, const char *bytes, size_t size, rp_encoding encoding);

#endif
