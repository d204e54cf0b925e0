#include "formats/image/xmp.h"

#include "core/image.h"
#include "formats/text/encoding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef RP_HAVE_EXPAT
#include <expat.h>

/* The properties that may be kept, in any namespace, as makers use different ones. Black levels, radiometric
 * factors, vignetting and lens models are left out, or a later program would apply them a second time. */
static const struct {
    unsigned invalid_after;
    const char *names;
} lasting[] = {
    {0, "CaptureId|CaptureUUID|FlightId|FlightUUID|CreateDate|DateTimeOriginal|UTCAtExposure|GpsLatitude|"
        "GpsLongitude|"
        "GpsLongtitude|AbsoluteAltitude|RelativeAltitude|GPSXYAccuracy|GPSZAccuracy|RtkFlag|RtkStdLat|"
        "RtkStdLon|RtkStdHgt|"
        "FlightYawDegree|FlightPitchDegree|FlightRollDegree"},
    {RP_CHANGED_CAMERA, "BandName|CentralWavelength|WavelengthFWHM|RigName|RigCameraIndex"},
    {RP_CHANGED_PLACES, "Yaw|Pitch|Roll|GimbalYawDegree|GimbalPitchDegree|GimbalRollDegree"},
};

/* Each kept property repeats its namespace, so their number is limited. */
enum { MOST_PROPERTIES = 64 };

/* expat gives a name as its namespace, local name and prefix, with this between them. */
#define SEPARATOR "\n"

typedef struct xmp_filter {
    XML_Parser parser;
    const char *packet;
    unsigned changes;
    rp_text *kept;
    int count;
    int depth;         /* within a kept element; 0 outside */
    XML_Index content; /* where that element's content starts */
} xmp_filter;

static bool is_kept(const xmp_filter *filter, const char *name) {
    const char *before = strchr(name, *SEPARATOR), *after = strrchr(name, *SEPARATOR);
    if (before == after || filter->count == MOST_PROPERTIES)
        return false;
    char local[64];
    snprintf(local, sizeof local, "%.*s", (int)(after - before - 1), before + 1);
    for (int i = 0; i < RP_COUNT(lasting); i++)
        if (rp_choice_index(lasting[i].names, local) >= 0)
            return !(lasting[i].invalid_after & filter->changes);
    return false;
}

static void add_escaped(rp_text *kept, const char *text, size_t length) {
    for (const char *end = text + length; text < end; text++) {
        const char *entity = *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                             : *text == '"' ? "&quot;"
                                            : NULL;
        rp_text_add(kept, entity ? entity : text, entity ? strlen(entity) : 1);
    }
}

static void add_property(xmp_filter *filter, const char *name, const char *value, size_t length,
                         bool is_markup) {
    rp_text *kept = filter->kept;
    if (filter->count++ == 0)
        rp_text_print(kept, "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n"
                            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n"
                            "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n");
    const char *local = strchr(name, *SEPARATOR) + 1, *prefix = strrchr(name, *SEPARATOR) + 1;
    int local_length = (int)(prefix - 1 - local);
    rp_text_print(kept, "<rdf:Description rdf:about=\"\" xmlns:%s=\"", prefix);
    add_escaped(kept, name, local - 1 - name);
    rp_text_print(kept, "\"><%s:%.*s>", prefix, local_length, local);
    (is_markup ? rp_text_add : add_escaped)(kept, value, length);
    rp_text_print(kept, "</%s:%.*s></rdf:Description>\n", prefix, local_length, local);
}

/* A property is an attribute, or an element whose content is copied as it stands. */
static void on_start(void *user, const char *name, const char **attributes) {
    xmp_filter *filter = user;
    if (filter->depth) {
        filter->depth++;
        return;
    }
    for (; *attributes; attributes += 2)
        if (is_kept(filter, attributes[0]))
            add_property(filter, attributes[0], attributes[1], strlen(attributes[1]), false);
    filter->depth = is_kept(filter, name);
    filter->content = XML_GetCurrentByteIndex(filter->parser) + XML_GetCurrentByteCount(filter->parser);
}

static void on_end(void *user, const char *name) {
    xmp_filter *filter = user;
    bool has_end_tag = XML_GetCurrentByteCount(filter->parser) > 0;
    if (filter->depth && --filter->depth == 0 && has_end_tag)
        add_property(filter, name, filter->packet + filter->content,
                     XML_GetCurrentByteIndex(filter->parser) - filter->content, true);
}

/* XMP has no document type, and only a document type can declare entities that expand. */
static void on_doctype(void *user, const char *name, const char *system, const char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((xmp_filter *)user)->parser, XML_FALSE);
}

/* Of a damaged packet, the properties before the damage are kept. */
static void keep_lasting(const char *packet, unsigned changes, rp_text *kept) {
    rp_text valid = {0};
    rp_text_add_decoded(&valid, packet, strlen(packet), RP_UTF8);
    xmp_filter filter = {XML_ParserCreateNS("UTF-8", *SEPARATOR), valid.data, changes, kept, .count = 0};
    kept->failed |= valid.failed || !filter.parser;
    if (!kept->failed) {
        XML_SetReturnNSTriplet(filter.parser, true);
        XML_SetUserData(filter.parser, &filter);
        XML_SetElementHandler(filter.parser, on_start, on_end);
        XML_SetStartDoctypeDeclHandler(filter.parser, on_doctype);
        XML_Parse(filter.parser, valid.data, (int)valid.length, true);
        kept->failed |= XML_GetErrorCode(filter.parser) == XML_ERROR_NO_MEMORY;
    }
    if (filter.count)
        rp_text_print(kept, "</rdf:RDF>\n</x:xmpmeta>\n<?xpacket end=\"w\"?>");
    XML_ParserFree(filter.parser);
    free(valid.data);
}

#endif

void rp_xmp_keep(const char *packet, unsigned changes, rp_text *kept) {
    if (!changes)
        rp_text_add(kept, packet, strlen(packet));
#ifdef RP_HAVE_EXPAT
    else
        keep_lasting(packet, changes, kept);
#endif
}
