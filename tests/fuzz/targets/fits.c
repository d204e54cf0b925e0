/* FITS headers, and the samples that they describe. */
#include "image_files.h"

#define PATH "file.fits"

enum { CARD = 80, BLOCK = 2880 };

/* An input is a card a line. Each END is padded to a block, and the last is followed by two blocks of
 * samples. */
void make_seeds(void) {
#ifdef RP_HAVE_CFITSIO
    static const char *const headers[] = {
        ("SIMPLE  = T\nBITPIX  = 16\nNAXIS   = 2\nNAXIS1  = 6\nNAXIS2  = 4\nBZERO   = 32768\n"
         "BAYERPAT= 'RGGB'\nROWORDER= 'BOTTOM-UP'\nXBAYROFF= 1\nEND"),
        "SIMPLE  = T\nBITPIX  = 8\nNAXIS   = 3\nNAXIS1  = 5\nNAXIS2  = 3\nNAXIS3  = 3\nCOMMENT a\nEND",
        "SIMPLE  = T\nBITPIX  = 32\nNAXIS   = 2\nNAXIS1  = 2\nNAXIS2  = 7\nBSCALE  = 0.5\nBLANK   = 0\nEND",
        "SIMPLE  = T\nBITPIX  = -64\nNAXIS   = 4\nNAXIS1  = 2\nNAXIS2  = 2\nNAXIS3  = 2\nNAXIS4  = 1\nEND",
        ("SIMPLE  = T\nBITPIX  = 8\nNAXIS   = 0\nEXTEND  = T\nEND\nXTENSION= 'IMAGE   '\nBITPIX  = -32\n"
         "NAXIS   = 2\nNAXIS1  = 3\nNAXIS2  = 2\nPCOUNT  = 0\nGCOUNT  = 1\nEND"),
        ("SIMPLE  = T\nBITPIX  = 8\nNAXIS   = 0\nEND\nXTENSION= 'IMAGE'\nBITPIX  = 8\nNAXIS   = 2\nNAXIS1  = "
         "3\n"
         "NAXIS2  = 2\nEXTNAME = 'CCD1'\nEND\nEND\nXTENSION= 'IMAGE'\nBITPIX  = 64\nNAXIS   = 2\nNAXIS1  = "
         "3\n"
         "NAXIS2  = 2\nEXTNAME = 'CCD2'\nCCDCHIP = 2\nEND"),
    };
    add_text_seeds(headers, RP_COUNT(headers));
#endif
}

bool try_input(const char *bytes, size_t size) {
    (void)size;
    rp_text file = {0};
    for (size_t length; *bytes; bytes += length + (bytes[length] != '\0')) {
        length = strcspn(bytes, "\n");
        bool is_end = length == 3 && strncmp(bytes, "END", 3) == 0;
        rp_text_print(&file, "%-*.*s", is_end ? BLOCK - (int)(file.length % BLOCK) : CARD,
                      length < CARD ? (int)length : CARD, bytes);
    }
    char samples[2 * BLOCK];
    for (size_t i = 0; i < sizeof samples; i++)
        samples[i] = (char)(1 + i % 61);
    rp_text_add(&file, samples, sizeof samples);
    write_input(PATH, file.data, file.length);
    free(file.data);
    return try_frames(PATH, &rp_format_npy) > 0;
}
