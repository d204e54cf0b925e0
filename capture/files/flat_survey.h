/* How the names in a flat folder compare with the first, and what each of their fields seems to be. */
#ifndef RP_CAPTURE_FILES_FLAT_SURVEY_H
#define RP_CAPTURE_FILES_FLAT_SURVEY_H

#include "capture/files/fields.h"

/* From the least to the most likely to be a frame's key. */
typedef enum rp_field_role {
    RP_FIELD_READING, /* a temperature, an exposure or a gain */
    RP_FIELD_SERIAL,  /* a long number without padding */
    RP_FIELD_NUMBER,
    RP_FIELD_PADDED, /* 001 */
    RP_FIELD_TIME_OF_DAY,
    RP_FIELD_COUNTER, /* 0001; nobody numbers cameras so */
    RP_FIELD_DATE_TIME,
    RP_FIELD_UNIX_TIME,
} rp_field_role;

typedef struct rp_flat_survey {
    const char *folder;
    const char *first;
    rp_name_style style;
    rp_name_numbers fields; /* the first name's */
    rp_field_role roles[RP_MAX_NAME_NUMBERS];
    bool varies[RP_MAX_NAME_NUMBERS];
    int varying_count;
    const char *misfit; /* a name with another number of fields, if there is one */
} rp_flat_survey;

/* Moves the least name to the front, so that messages are the same whatever order the folder lists. */
void rp_survey_flat_folder(const char *folder, rp_file_list *images, rp_flat_survey *names);

/* The fields that may count frames. A name's only field always may. */
void rp_find_counters(const char *path, rp_name_style style, rp_name_numbers *fields);

#endif
