#include "formats/image/tiff/ome_xml.h"

#ifdef RP_HAVE_EXPAT
#include "core/grow.h"
#include "core/hash.h"
#include "formats/text/encoding.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>

static const char AXES[] = "ZCT";

typedef struct parse {
    XML_Parser parser;
    rp_ome *ome;
    size_t image_capacity, channel_capacity, block_capacity;
    const char *file_name;
    rp_ome_name own_id, id;         /* the UUIDs of this file, and of the current block's */
    bool has_own_name;              /* that block's file has */
    int64_t usual_samples, samples; /* the latter of the current image */
    int depth;
    bool in_image, in_block, in_id;
    int status;
} parse;

static void stop(parse *self, int status) {
    self->status = status;
    XML_StopParser(self->parser, false);
}

/* Empty if it is not there. */
static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static int64_t number(parse *self, const char **attributes, const char *name, int64_t least,
                      int64_t otherwise) {
    const char *text = attribute(attributes, name);
    int64_t value;
    if (!*text)
        return otherwise;
    if (rp_parse_integer(text, &value) && value >= least && value <= INT32_MAX)
        return value;
    stop(self, RP_ERROR_DATA);
    return otherwise;
}

static rp_ome_name name_of(const char *text) {
    rp_ome_name name = {""};
    if (strlen(text) < sizeof name.text)
        snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

static void start_image(parse *self, const char **attributes) {
    rp_ome *ome = self->ome;
    rp_ome_image *grown = rp_grow(ome->images, ome->image_count, &self->image_capacity, sizeof *grown);
    if (!grown) {
        stop(self, RP_ERROR_MEMORY);
        return;
    }
    ome->images = grown;
    grown[ome->image_count++] = (rp_ome_image){name_of(attribute(attributes, "Name")),
                                               {1, 1, 1},
                                               {0, 1, 2},
                                               .first_channel = ome->channel_count,
                                               .first_block = ome->block_count};
    self->samples = self->usual_samples;
    self->in_image = true;
}

static void end_image(parse *self) {
    int64_t *channels = &self->ome->images[self->ome->image_count - 1].sides[RP_OME_C];
    if (self->samples && *channels % self->samples == 0)
        *channels /= self->samples;
    self->in_image = false;
}

static void start_pixels(parse *self, rp_ome_image *image, const char **attributes) {
    const char *order = attribute(attributes, "DimensionOrder");
    for (int axis = 0; axis < RP_OME_AXES; axis++) {
        image->sides[axis] = number(self, attributes, (char[]){'S', 'i', 'z', 'e', AXES[axis], '\0'}, 1, 1);
        const char *place = strlen(order) == 2 + RP_OME_AXES ? strchr(order + 2, AXES[axis]) : NULL;
        if (place)
            image->order[place - order - 2] = axis;
        else
            stop(self, RP_ERROR_DATA);
    }
}

static void start_channel(parse *self, rp_ome_image *image, const char **attributes) {
    rp_ome *ome = self->ome;
    rp_ome_name *grown = rp_grow(ome->channels, ome->channel_count, &self->channel_capacity, sizeof *grown);
    if (!grown) {
        stop(self, RP_ERROR_MEMORY);
        return;
    }
    ome->channels = grown;
    grown[ome->channel_count++] = name_of(attribute(attributes, "Name"));
    if (image->channel_count++ == 0)
        self->samples = number(self, attributes, "SamplesPerPixel", 1, self->samples);
}

static void start_block(parse *self, rp_ome_image *image, const char **attributes) {
    rp_ome *ome = self->ome;
    rp_ome_block *grown = rp_grow(ome->blocks, ome->block_count, &self->block_capacity, sizeof *grown);
    if (!grown) {
        stop(self, RP_ERROR_MEMORY);
        return;
    }
    ome->blocks = grown;
    rp_ome_block *block = &grown[ome->block_count++];
    int64_t usual = number(self, attributes, "NumPlanes", 0, *attribute(attributes, "IFD") ? 1 : -1);
    *block = (rp_ome_block){.directory = number(self, attributes, "IFD", 0, 0),
                            .count = number(self, attributes, "PlaneCount", 0, usual)};
    for (int axis = 0; axis < RP_OME_AXES; axis++)
        block->first[axis] =
            number(self, attributes, (char[]){'F', 'i', 'r', 's', 't', AXES[axis], '\0'}, 0, 0);
    image->block_count++;
    self->in_block = true;
}

static void start_id(parse *self, const char **attributes) {
    const char *file = attribute(attributes, "FileName");
    self->has_own_name = strcmp(file, self->file_name) == 0;
    self->ome->blocks[self->ome->block_count - 1].other =
        *file ? rp_hash(RP_HASH_START, file, strlen(file)) : 0;
    self->id = (rp_ome_name){""};
    self->in_id = true;
}

/* A file keeps its UUID when it is renamed. */
static void end_id(parse *self) {
    uint64_t *other = &self->ome->blocks[self->ome->block_count - 1].other;
    const char *id = self->id.text, *own = self->own_id.text;
    if (*id && *own ? strcmp(id, own) == 0 : self->has_own_name)
        *other = 0;
    else if (!*other && *id && *own)
        *other = rp_hash(RP_HASH_START, id, strlen(id));
    self->in_id = false;
}

static void on_start(void *user, const char *name, const char **attributes) {
    parse *self = user;
    int depth = self->depth++;
    if (self->status != RP_OK)
        return;
    name = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    rp_ome_image *image = self->in_image ? &self->ome->images[self->ome->image_count - 1] : NULL;
    if (depth == 0)
        self->own_id = name_of(attribute(attributes, "UUID"));
    else if (depth == 1 && strcmp(name, "BinaryOnly") == 0)
        self->ome->is_elsewhere = true;
    else if (depth == 1 && strcmp(name, "Image") == 0)
        start_image(self, attributes);
    else if (depth == 2 && image && strcmp(name, "Pixels") == 0)
        start_pixels(self, image, attributes);
    else if (depth == 3 && image && strcmp(name, "Channel") == 0)
        start_channel(self, image, attributes);
    else if (depth == 3 && image && strcmp(name, "TiffData") == 0)
        start_block(self, image, attributes);
    else if (depth == 4 && self->in_block && strcmp(name, "UUID") == 0)
        start_id(self, attributes);
}

static void on_end(void *user, const char *name) {
    (void)name;
    parse *self = user;
    if (--self->depth == 4 && self->in_id)
        end_id(self);
    self->in_block &= self->depth > 3;
    if (self->depth == 1 && self->in_image)
        end_image(self);
}

static void on_text(void *user, const char *text, int length) {
    parse *self = user;
    size_t used = self->in_id ? strlen(self->id.text) : sizeof self->id.text;
    for (int i = 0; i < length && used + 1 < sizeof self->id.text; i++)
        if (text[i] > ' ')
            self->id.text[used++] = text[i];
}

/* Entities could make a small text cost any amount. */
static void on_doctype(void *user, const char *name, const char *system, const char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    stop(user, RP_ERROR_DATA);
}

int rp_ome_parse(const char *xml, const char *file_name, int samples, rp_ome *ome) {
    *ome = (rp_ome){0};
    rp_text valid = {0}; /* writers put Latin-1's micro sign into what they call UTF-8 */
    rp_text_add_decoded(&valid, xml, strlen(xml), RP_UTF8);
    parse self = {XML_ParserCreate("UTF-8"), ome, .file_name = file_name, .usual_samples = samples};
    if (valid.failed || !self.parser || valid.length > INT32_MAX) {
        self.status = RP_ERROR_MEMORY;
    } else {
        XML_SetUserData(self.parser, &self);
        XML_SetElementHandler(self.parser, on_start, on_end);
        XML_SetCharacterDataHandler(self.parser, on_text);
        XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
        if (XML_Parse(self.parser, valid.data, (int)valid.length, true) != XML_STATUS_OK &&
            self.status == RP_OK)
            self.status =
                XML_GetErrorCode(self.parser) == XML_ERROR_NO_MEMORY ? RP_ERROR_MEMORY : RP_ERROR_DATA;
    }
    XML_ParserFree(self.parser);
    free(valid.data);
    return self.status;
}

void rp_ome_free(rp_ome *ome) {
    free(ome->images);
    free(ome->channels);
    free(ome->blocks);
}

#endif
