#include "formats/image/tags/xmp.h"

#include "core/image.h"
#include "formats/text/encoding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PACKET_START                                                                                         \
    "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n"                                   \
    "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n"                                                               \
    "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n"
#define PACKET_END "</rdf:RDF>\n</x:xmpmeta>\n<?xpacket end=\"w\"?>"

void rp_add_xml_text(rp_text *xml, const char *text, size_t length) {
    for (const char *end = text + length; text < end; text++) {
        const char *entity = *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                             : *text == '"' ? "&quot;"
                                            : NULL;
        rp_text_add(xml, entity ? entity : text, entity ? strlen(entity) : 1);
    }
}

void rp_xmp_of_band(const char *name, rp_text *packet) {
    rp_text_print(packet, PACKET_START "<rdf:Description rdf:about=\"\" "
                                       "xmlns:Camera=\"http://pix4d.com/camera/1.0/\"><Camera:BandName>");
    rp_add_xml_text(packet, name, strlen(name));
    rp_text_print(packet, "</Camera:BandName></rdf:Description>\n" PACKET_END);
}

#ifdef RP_HAVE_EXPAT
#include <expat.h>

/* The properties that may be kept, in any namespace, as makers use different ones. Black levels, radiometric
 * factors, irradiance and vignetting are left out, or a later program would apply them a second time. */
static const struct {
    unsigned invalid_after;
    const char *names;
} lasting[] = {
    {0,
     "CaptureId|CaptureUUID|FlightId|FlightUUID|CreateDate|DateTimeOriginal|UTCAtExposure|GpsLatitude|"
     "GpsLongitude|"
     "GpsLongtitude|AbsoluteAltitude|RelativeAltitude|GPSXYAccuracy|GPSZAccuracy|RtkFlag|RtkStdLat|"
     "RtkStdLon|RtkStdHgt|"
     "FlightYawDegree|FlightPitchDegree|FlightRollDegree|GPSAltitude|GPSAltitudeRef|GPSTimeStamp|DateCreated|"
     "creator|rights|title|subject|Rating"},
    {RP_CHANGED_CAMERA,
     "ExposureTime|FNumber|ISOSpeedRatings|BandName|CentralWavelength|WavelengthFWHM|RigName|RigCameraIndex"},
    {RP_CHANGED_PLACES, "Yaw|Pitch|Roll|GimbalYawDegree|GimbalPitchDegree|GimbalRollDegree"},
    {RP_CHANGED_PLACES | RP_CHANGED_CAMERA,
     "ModelType|PrincipalPoint|PerspectiveFocalLength|PerspectiveFocalLengthUnits|PerspectiveDistortion|"
     "FisheyePolynomial|FisheyeAffineMatrix|FisheyeAffineSymmetric|RigRelatives|"
     "RigRelativesReferenceRigCameraIndex|RigTranslations|RigTranslationsUnits|"
     "RigTranslationsReferenceRigCameraIndex|CalibratedFocalLength|CalibratedOpticalCenterX|"
     "CalibratedOpticalCenterY|DewarpData|DewarpFlag"},
};

/* Each kept property repeats its namespace, so their number is limited. */
enum { MOST_PROPERTIES = 64 };

/* expat gives a name as its namespace, local name and prefix, with this between them. */
#define SEPARATOR "\n"

typedef struct xmp_filter {
    XML_Parser parser;
    const char *packet;
    unsigned changes;
    bool takes_geometry; /* and nothing else */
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
            return filter->takes_geometry ? lasting[i].invalid_after & RP_CHANGED_PLACES
                                          : !(lasting[i].invalid_after & filter->changes);
    return false;
}

static void add_property(xmp_filter *filter, const char *name, const char *value, size_t length,
                         bool is_markup) {
    rp_text *kept = filter->kept;
    if (filter->count++ == 0)
        rp_text_print(kept, PACKET_START);
    const char *local = strchr(name, *SEPARATOR) + 1, *prefix = strrchr(name, *SEPARATOR) + 1;
    int local_length = (int)(prefix - 1 - local);
    rp_text_print(kept, "<rdf:Description rdf:about=\"\" xmlns:%s=\"", prefix);
    rp_add_xml_text(kept, name, local - 1 - name);
    rp_text_print(kept, "\"><%s:%.*s>", prefix, local_length, local);
    (is_markup ? rp_text_add : rp_add_xml_text)(kept, value, length);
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
    XML_StopParser(*(XML_Parser *)user, XML_FALSE);
}

/* `user` starts with its parser, which the caller frees. NULL without memory. */
static XML_Parser make_parser(void *user, XML_StartElementHandler start, XML_EndElementHandler end) {
    XML_Parser parser = XML_ParserCreateNS("UTF-8", *SEPARATOR);
    if (parser) {
        XML_SetReturnNSTriplet(parser, true);
        XML_SetUserData(parser, user);
        XML_SetElementHandler(parser, start, end);
        XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    }
    return parser;
}

/* Of a damaged packet, the properties before the damage are kept. */
static void filter_packet(const char *packet, xmp_filter *filter) {
    rp_text valid = {0}, *kept = filter->kept;
    rp_text_add_decoded(&valid, packet, strlen(packet), RP_UTF8);
    filter->packet = valid.data;
    filter->depth = 0;
    filter->parser = make_parser(filter, on_start, on_end);
    kept->failed |= valid.failed || !filter->parser;
    if (!kept->failed) {
        XML_Parse(filter->parser, valid.data, (int)valid.length, true);
        kept->failed |= XML_GetErrorCode(filter->parser) == XML_ERROR_NO_MEMORY;
    }
    XML_ParserFree(filter->parser);
    free(valid.data);
}

static void keep_lasting(const char *packet, unsigned changes, const char *view, rp_text *kept) {
    xmp_filter filter = {.changes = changes, .kept = kept};
    if (*packet)
        filter_packet(packet, &filter);
    filter.takes_geometry = true;
    if (*view)
        filter_packet(view, &filter);
    if (filter.count)
        rp_text_print(kept, PACKET_END);
}

typedef struct property_search {
    XML_Parser parser;
    char wanted[64]; /* its local name, between separators */
    bool is_inside, is_in_item;
    rp_text *items;
} property_search;

static void end_item(property_search *search) {
    if (search->is_in_item)
        rp_text_add_zeros(search->items, 1);
    search->is_in_item = false;
}

static void on_property_text(void *user, const char *text, int length) {
    property_search *search = user;
    for (int i = 0; search->is_inside && i < length; i++)
        if ((search->is_in_item |= (unsigned char)text[i] > ' '))
            rp_text_add(search->items, text + i, 1);
}

static void on_property_start(void *user, const char *name, const char **attributes) {
    property_search *search = user;
    search->is_inside |= !search->items->length && strstr(name, search->wanted);
    for (; *attributes && !search->items->length; attributes += 2)
        if (strstr(attributes[0], search->wanted))
            rp_text_add(search->items, attributes[1], strlen(attributes[1]) + 1);
}

static void on_property_end(void *user, const char *name) {
    property_search *search = user;
    end_item(search);
    search->is_inside &= !strstr(name, search->wanted);
    if (search->items->length && !search->is_inside)
        XML_StopParser(search->parser, XML_FALSE);
}

/* Appends the property's value, or each item of its list, with a NUL after each. */
static void find_property(const char *packet, const char *name, rp_text *items) {
    property_search search = {.items = items};
    snprintf(search.wanted, sizeof search.wanted, SEPARATOR "%s" SEPARATOR, name);
    if (!strstr(packet, name) || !(search.parser = make_parser(&search, on_property_start, on_property_end)))
        return;
    XML_SetCharacterDataHandler(search.parser, on_property_text);
    XML_Parse(search.parser, packet, (int)strlen(packet), true);
    XML_ParserFree(search.parser);
    items->failed |= search.is_inside; /* the packet is damaged there */
}

#else

static void find_property(const char *packet, const char *name, rp_text *items) {
    (void)packet, (void)name, (void)items;
}

#endif

void rp_xmp_keep(const char *packet, unsigned changes, const char *view, rp_text *kept) {
    if (!changes)
        rp_text_add(kept, packet, strlen(packet));
#ifdef RP_HAVE_EXPAT
    else
        keep_lasting(packet, changes, view, kept);
#else
    (void)view;
#endif
}

/* Of a list of names, the first is taken. */
void rp_xmp_band_name(const char *packet, char *name, size_t size) {
    rp_text items = {0};
    find_property(packet, "BandName", &items);
    memset(name, 0, size);
    if (items.length && !items.failed && strlen(items.data) < size)
        snprintf(name, size, "%s", items.data);
    free(items.data);
}

int rp_xmp_numbers(const char *packet, const char *name, double *numbers, int most) {
    rp_text items = {0};
    find_property(packet, name, &items);
    bool is_good = items.length && !items.failed;
    for (size_t i = 0; is_good && i + 1 < items.length; i++)
        if (!items.data[i])
            items.data[i] = ',';
    int count = 0;
    char *rest = items.data;
    for (const char *word; is_good && (word = strtok_r(count ? NULL : items.data, ", \t\r\n", &rest));
         count++)
        is_good = count < most && rp_parse_number(word, &numbers[count]);
    free(items.data);
    return is_good ? count : 0;
}
