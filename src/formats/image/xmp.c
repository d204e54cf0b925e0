#include "formats/image/xmp.h"

#include "formats/image/format.h"

#include <stdio.h>
#include <string.h>

/* Black levels, radiometric factors, vignetting and lens models are not among these: a later program would
 * apply them a second time. Makers differ in their namespaces, so any will do. */
static const struct {
    unsigned spoilt_by;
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

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."
#define BLANKS " \t\r\n"

enum { LONGEST_NAME = 64, MOST_PROPERTIES = 64 };

typedef struct piece {
    const char *text; /* NULL if there is none */
    int length;
} piece;

static bool outlasts(const char *name, unsigned changes) {
    for (int i = 0; i < RP_COUNT(lasting); i++)
        if (rp_choice_index(lasting[i].names, name) >= 0)
            return !(lasting[i].spoilt_by & changes);
    return false;
}

/* What stands between the quotes, if `text` goes on as an attribute does after its name. */
static piece attribute_value(const char *text) {
    text += strspn(text, BLANKS);
    if (*text++ != '=')
        return (piece){0};
    text += strspn(text, BLANKS);
    const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return end ? (piece){text + 1, (int)(end - text - 1)} : (piece){0};
}

/* The declaration nearest before `place`, or else the next: an element may declare its own prefix. */
static piece namespace_of(const char *packet, const char *place, const char *prefix) {
    char key[sizeof "xmlns:" + LONGEST_NAME];
    int length = snprintf(key, sizeof key, "xmlns:%s", prefix);
    piece found = {0};
    for (const char *at = packet; (at = strstr(at, key)) && !(found.text && at > place); at += length)
        if (attribute_value(at + length).text)
            found = attribute_value(at + length);
    return found;
}

/* A property is an attribute or an element; `rest` follows its name. */
static piece value_of(const char *prefix, const char *name, bool is_element, const char *rest) {
    if (!is_element)
        return attribute_value(rest);
    char closing[sizeof "</:>" + LONGEST_NAME + LONGEST_NAME];
    snprintf(closing, sizeof closing, "</%s:%s>", prefix, name);
    const char *start = strchr(rest, '>'), *end = start && start[-1] != '/' ? strstr(start, closing) : NULL;
    return end ? (piece){start + 1, (int)(end - start - 1)} : (piece){0};
}

static void add_property(rp_text *kept, const char *prefix, const char *name, piece space, piece value) {
    if (!kept->length)
        rp_text_print(kept, "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n"
                            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n"
                            "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n");
    rp_text_print(kept,
                  "<rdf:Description rdf:about=\"\" xmlns:%s=\"%.*s\"><%s:%s>%.*s</%s:%s></rdf:Description>\n",
                  prefix, space.length, space.text, prefix, name, value.length, value.text, prefix, name);
}

void rp_xmp_keep(const char *packet, unsigned changes, rp_text *kept) {
    if (!changes) {
        rp_text_add(kept, packet, strlen(packet));
        return;
    }
    int tried = 0;
    for (const char *at = packet; tried < MOST_PROPERTIES && (at = strpbrk(at, "<" BLANKS));) {
        bool is_element = *at++ == '<';
        int before = (int)strspn(at, NAME_CHARACTERS),
            after = at[before] == ':' ? (int)strspn(at + before + 1, NAME_CHARACTERS) : 0;
        if (!before || !after || before >= LONGEST_NAME || after >= LONGEST_NAME)
            continue;
        char prefix[LONGEST_NAME], name[LONGEST_NAME];
        snprintf(prefix, sizeof prefix, "%.*s", before, at);
        snprintf(name, sizeof name, "%.*s", after, at + before + 1);
        if (!outlasts(name, changes))
            continue;
        tried++;
        piece value = value_of(prefix, name, is_element, at + before + 1 + after),
              space = namespace_of(packet, at, prefix);
        if (value.text && space.text)
            add_property(kept, prefix, name, space, value);
    }
    if (kept->length)
        rp_text_print(kept, "</rdf:RDF>\n</x:xmpmeta>\n<?xpacket end=\"w\"?>");
}
