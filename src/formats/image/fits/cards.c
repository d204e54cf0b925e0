#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/hash.h"
#include "core/text.h"
#include "formats/image/fits/cards.h"
#include "formats/image/fits/lock.h"
#include "formats/image/fits/wcs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CARDS = 4096 }; /* of each header */

/* What can make a card false. */
enum {
    ALWAYS = 1,
    NEW_VALUES = 2,
    NEW_WHITE = 4,
    MOVE = 8,
    RESAMPLING = 16,
    WARP = 32,
    MERGE = 64,
    OTHER_POINTING = 128, /* merged frames or cameras may differ in their world coordinates */
    OTHER_EXPOSURE = 256,
    SERIES = 512,
    CURVE = 1024,
    DIFFERENCE = 2048, /* a series' frames differ in this card */
    OTHER_VIEW = 4096, /* the world coordinates come from the frame that the image was registered onto */
};

/* The first row with a key's pattern decides. */
static const struct {
    unsigned false_after;
    const char *keys;
} rules[] = {
    /* The file's structure, and what the writer states itself. */
    {ALWAYS,
     "SIMPLE XTENSION BITPIX NAXIS* EXTEND NEXTEND PCOUNT GCOUNT GROUPS TFIELDS ZIMAGE INHERIT EXTNAME "
     "EXTVER "
     "EXTLEVEL BZERO BSCALE BLANK CHECKSUM DATASUM DATE DATAMIN DATAMAX ROWORDER BAYERPAT [XY]BAYROFF "
     "BAYOFF[XY] COLORTYP " RP_FITS_WHITE " " RP_FITS_KIND " " RP_FITS_BITS " " RP_FITS_SHIFT
     " " RP_FITS_ROWS},
    /* The table of a compressed image. */
    {ALWAYS,
     "TTYPE[0-9]* TFORM[0-9]* TUNIT[0-9]* THEAP ZCMPTYPE ZBITPIX ZNAXIS* ZTILE[0-9]* ZNAME[0-9]* ZVAL[0-9]* "
     "ZMASKCMP ZQUANTIZ ZDITHER0 ZSIMPLE ZEXTEND ZBLOCKED ZTENSION Z[PG]COUNT ZHECKSUM ZDATASUM ZBLANK "
     "ZSCALE ZZERO"},
    /* A cube's further axes, and distortions whose tables lie in other extensions. */
    {ALWAYS, "WCSAXES* CTYPE[3-9]* CUNIT[3-9]* CRVAL[3-9]* CRPIX[3-9]* CDELT[3-9]* CROTA[3-9] CNAME[3-9]* "
             "P[CVS][3-9]_* CD[3-9]_* PC?_[3-9]* CD?_[3-9]* PC00[3-9]00? PC00?00[3-9] C[PQ]DIS* C[PQ]ERR* "
             "D[PQ][12]* D2IM*"},
    /* World coordinates. */
    {WARP | OTHER_POINTING | DIFFERENCE,
     "CTYPE[12]* CUNIT[12]* CRVAL[12]* CRPIX[12]* CDELT[12]* CROTA[12] CNAME[12]* CRDER[12]* CSYER[12]* "
     "P[CVS][12]_* "
     "CD[12]_* PC00?00? L??POLE* WCSNAME* [AB]_ORDER [AB]P_ORDER [AB]_[0-9]* [AB]P_[0-9]* WAT[0-9]_* WCSDIM"},
    {WARP | MERGE | DIFFERENCE, "[XY]PIXSZ [XY]BINNING"},
    {RESAMPLING | WARP | MERGE | DIFFERENCE,
     "PIXSCAL* SECPIX* SCALE PIXSIZE* [XY]PIXELSZ CCDSUM CCD[XY]BIN BINNING FWHM "
     "[AB]_DMAX PA POSANGLE ORIENTAT FLIPPED"},
    {MOVE | WARP | MERGE | DIFFERENCE,
     "DATASEC* BIASSEC* TRIMSEC* CCDSEC* DETSEC* AMPSEC* [XY]ORGSUBF IMAGE[WH] LTV[12] LTM[12]_* "
     "CNPIX[12] AMD[XY]* PPO[0-9] PLTRA? PLTDEC*"},
    {NEW_VALUES | MERGE | DIFFERENCE,
     "GAIN EGAIN OFFSET RDNOISE READNOIS PEDESTAL BLKLEVEL CBLACK CWHITE DATAMEAN DATAMED* "
     "DATARMS MAGZ* ZEROPT ZP PHOTFLAM PHOTFNU PHOTZPT FLUXMAG0 MAXLIN WHTLVL? MIPS-??"},
    {NEW_VALUES | NEW_WHITE | MERGE | DIFFERENCE, "SATURATE SATLEVEL"},
    {OTHER_EXPOSURE | MERGE, "EXPTIME EXPOSURE"},
    {SERIES | MERGE, "NCOMBINE STACKCNT DARKTIME LIVETIME"},
    /* A series begins when its first frame does. */
    {0, "DATE-OBS DATE-LOC DATE-BEG TIME-OBS MJD-OBS MJD-BEG JD"},
    {DIFFERENCE,
     "TIMESYS OBJECT OBSERVER OBSERVAT ORIGIN TELESCOP INSTRUME SITE* OBSGEO-? LAT-OBS LONG-OBS ELEV-OBS "
     "OBJCTRA OBJCTDEC RA DEC AIRMASS"},
    {DIFFERENCE | OTHER_VIEW, "EQUINOX RADESYS RADECSYS"},
    {MERGE | DIFFERENCE, "*"},
};

typedef struct card {
    char text[FLEN_CARD];
    unsigned false_after;
    int head; /* its own number, or for CONTINUE that of the card that it continues */
    bool differs;
} card;

typedef struct header {
    card *cards;
    int count;
} header;

static bool matches(const char *patterns, const char *key) {
    for (const char *at = patterns; *at; at += *at == ' ') {
        char pattern[16];
        size_t length = strcspn(at, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
        if (fnmatch(pattern, key, FNM_CASEFOLD) == 0)
            return true;
        at += length;
    }
    return false;
}

static unsigned judge(const char *key, const char *text) {
    /* CFITSIO begins every file with these two lines. */
    if (strstr(text, "FITS (Flexible Image Transport System) format") ||
        strstr(text, "bibcode: 2001A&A...376..359H"))
        return ALWAYS;
    /* Counts stay counts, whatever is taken from them; a physical unit may not survive. */
    if (strcasecmp(key, "BUNIT") == 0)
        return MERGE | DIFFERENCE |
               (strcasestr(text, "'adu ") || strcasestr(text, "'adu'") ? CURVE : NEW_VALUES);
    int rule = 0;
    while (!matches(rules[rule].keys, key))
        rule++;
    return rules[rule].false_after;
}

static bool is_commentary(const char *key) {
    return !*key || rp_choice_index("COMMENT|HISTORY|CONTINUE", key) >= 0;
}

/* Without its padding. */
static card card_at(const rp_fits_header *from, int number) {
    card found = {0};
    memcpy(found.text, from->cards.data + (size_t)number * RP_FITS_CARD, RP_FITS_CARD);
    for (size_t length = strlen(found.text); length && found.text[length - 1] == ' ';)
        found.text[--length] = '\0';
    return found;
}

/* Cards with a key that is among the first `outranking` are left out. */
static void read_cards(const rp_fits_header *from, int outranking, header *list) {
    int count = (int)(from->cards.length / RP_FITS_CARD), head = -1;
    while (count > 0 && !card_at(from, count - 1).text[0]) /* room that the writer left */
        count--;
    for (int number = 0; number < count && number < MOST_CARDS; number++) {
        card *next = &list->cards[list->count];
        char key[FLEN_KEYWORD];
        int status = 0, length = 0;
        *next = card_at(from, number);
        fits_get_keyname(next->text, key, &length, &status);
        bool continues = strncmp(next->text, "CONTINUE", 8) == 0;
        bool is_left_out = status || (continues && head < 0);
        for (int i = 0; i < outranking && !is_left_out && !is_commentary(key); i++)
            is_left_out = strncmp(list->cards[i].text, next->text, strcspn(next->text, "=") + 1) == 0;
        head = is_left_out ? -1 : continues ? head : list->count;
        if (is_left_out)
            continue;
        next->head = head;
        list->count++;
    }
}

/* An extension's own cards outrank those of the primary header. `cards` is NULL if memory ran out. */
static header read_header(const rp_fits_reader *fits) {
    header list = {.cards = malloc((size_t)2 * MOST_CARDS * sizeof(card))};
    if (!list.cards)
        return list;
    read_cards(rp_fits_own_header(fits), 0, &list);
    if (fits->hdu.offset)
        read_cards(&fits->primary, list.count, &list);
    return list;
}

/* Of the key and the value, however a number is written. */
static uint64_t hash_card(const char *key, char *text) {
    char value[FLEN_VALUE] = "";
    fits_parse_value(text, value, NULL, &(int){0});
    uint64_t hash = rp_hash(RP_HASH_START, key, strlen(key));
    double number;
    if (!rp_parse_number(value, &number))
        return rp_hash(hash, value, strlen(value));
    number += 0.0; /* -0 is 0 */
    return rp_hash(hash, &number, sizeof number);
}

uint64_t rp_fits_hash_position(const rp_reader *reader) {
    rp_fits_enter();
    header list = read_header(reader->state);
    uint64_t sum = 0; /* so that the cards' order does not count */
    for (int i = 0; i < list.count; i++) {
        char key[FLEN_KEYWORD] = "";
        fits_get_keyname(list.cards[i].text, key, &(int){0}, &(int){0});
        if (judge(key, list.cards[i].text) & OTHER_POINTING)
            sum += hash_card(key, list.cards[i].text);
    }
    rp_fits_leave(RP_OK);
    free(list.cards);
    return sum ? sum + reader->info.layout.is_turned : 0;
}

typedef struct comparison {
    header *first;
    const rp_format *format;
} comparison;

static void compare_frame(const rp_reader *frame, void *user) {
    const comparison *work = user;
    rp_fits_enter();
    header other = frame && frame->info.format == work->format ? read_header(frame->state) : (header){0};
    rp_fits_leave(RP_OK);
    for (int i = 0; i < work->first->count; i++) {
        card *own = &work->first->cards[i];
        bool is_shared = false;
        for (int k = 0; k < other.count && !is_shared && !own->differs;
             k++) /* mostly it has the same place */
            is_shared = strcmp(own->text, other.cards[(i + k) % other.count].text) == 0;
        if (!is_shared)
            own->differs = work->first->cards[own->head].differs = true;
    }
    free(other.cards);
}

static unsigned find_moves(const rp_reader *frame, const rp_layout *layout, rp_fits_move *move) {
    if (!rp_fits_find_move(&frame->info.layout, layout, move))
        return WARP;
    return rp_fits_is_moved(move) ? MOVE | (move->by[0][0] == 1 && move->by[1][1] == 1 ? 0 : RESAMPLING) : 0;
}

/* All but the moves. */
static unsigned find_events(const rp_origin *origin, const rp_layout *layout) {
    const rp_layout *input = &origin->reader->info.layout;
    unsigned events = ALWAYS;
    events |= layout->changes & RP_CHANGED_VALUES ? NEW_VALUES : 0;
    events |= layout->changes & RP_CHANGED_CAMERA ? MERGE : 0;
    events |= events & MERGE && !origin->is_aligned ? OTHER_POINTING : 0;
    events |= layout->white != input->white ? NEW_WHITE : 0;
    events |= layout->is_picture ? CURVE : 0;
    if (origin->series)
        events |= SERIES | NEW_VALUES | (origin->series->keeps_exposure ? 0 : OTHER_EXPOSURE);
    return events;
}

/* Only cards that one of `among` would make false are written, unless that is 0. */
static void write_cards(header *list, unsigned events, unsigned among, fitsfile *to, int *status) {
    for (card *own = list->cards; own < list->cards + list->count; own++) {
        char key[FLEN_KEYWORD] = "";
        fits_get_keyname(own->text, key, &(int){0}, &(int){0});
        own->false_after = judge(key, own->text);
        if (own->differs && own->false_after & OTHER_POINTING)
            events |= OTHER_POINTING;
    }
    for (const card *own = list->cards; own < list->cards + list->count && !*status; own++) {
        const card *head = &list->cards[own->head];
        if (head->false_after & (events | (head->differs ? DIFFERENCE : 0)) ||
            (among && !(head->false_after & among)))
            continue;
        if (fits_write_record(to, own->text, status) == BAD_KEYCHAR) /* a damaged card is left out */
            *status = 0;
    }
}

static void carry_geometry(const rp_reader *view, const rp_layout *layout, fitsfile *to, int *status) {
    header list = read_header(view->state);
    if (!list.cards) {
        *status = MEMORY_ALLOCATION;
        return;
    }
    rp_fits_move move;
    unsigned moves = find_moves(view, layout, &move);
    write_cards(&list, moves, WARP | OTHER_VIEW, to, status);
    free(list.cards);
    if (!(moves & WARP))
        rp_fits_move_cards(to, &move, status);
}

void rp_fits_carry_cards(const rp_origin *origin, const rp_layout *layout, fitsfile *to, int *status) {
    header list = read_header(origin->reader->state);
    if (!list.cards) {
        *status = MEMORY_ALLOCATION;
        return;
    }
    if (origin->series) {
        rp_fits_leave(RP_OK); /* opening a file takes the lock */
        origin->series->visit(origin->series, compare_frame,
                              &(comparison){&list, origin->reader->info.format});
        rp_fits_enter();
    }
    rp_fits_move move;
    bool has_view = origin->view && origin->view->info.format == origin->reader->info.format;
    unsigned moves = has_view                     ? WARP | OTHER_VIEW
                     : layout->view.is_registered ? WARP
                                                  : find_moves(origin->reader, layout, &move);
    write_cards(&list, find_events(origin, layout) | moves, 0, to, status);
    free(list.cards);
    if (has_view)
        carry_geometry(origin->view, layout, to, status);
    else if (!(moves & WARP))
        rp_fits_move_cards(to, &move, status);
}

#endif
