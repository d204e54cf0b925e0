#include "formats/text/encoding.h"

#include <errno.h>
#include <iconv.h>

bool rp_text_add_decoded(rp_text *text, const char *bytes, size_t size, rp_encoding encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding == RP_UTF16 ? "UTF-16" : "UTF-8");
    if ((intptr_t)converter == -1) {
        text->failed = true;
        return false;
    }
    for (char *from = (char *)bytes; size >= encoding;) {
        char block[16384], *to = block;
        size_t room = sizeof block;
        bool is_invalid = iconv(converter, &from, &size, &to, &room) == (size_t)-1 && errno != E2BIG;
        rp_text_add(text, block, to - block);
        if (is_invalid && size >= encoding) {
            rp_text_add(text, "?", 1);
            from += encoding;
            size -= encoding;
        }
    }
    iconv_close(converter);
    return true;
}
