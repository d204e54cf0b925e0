/* Which topics are cameras, what they are called, and which camera_info is whose. */
#ifndef RP_MODULES_BAGS_TOPICS_H
#define RP_MODULES_BAGS_TOPICS_H

#include "capture/source.h"
#include "modules/bags/catalogue.h"

typedef struct rp_image_topic {
    rp_topic *topic;
    char name[RP_NAME_SIZE];
    bool is_chosen;
    rp_layout layout; /* of its first readable frame */
    double reading_seconds;
    int status; /* if there is none, why; `problem` is then to be freed */
    char *problem;
} rp_image_topic;

/* Names those that can be read, by their paths less the parts that all share. */
int rp_name_topics(rp_image_topic *topics, int count, rp_error *error);
/* By --topic, which may also rename them. Without it, all are chosen. */
int rp_choose_topics(rp_image_topic *topics, int count, const rp_strings *wanted, rp_error *error);

/* NULL if there is none. */
const rp_topic *rp_find_camera_info(const rp_catalogue *catalogue, const rp_topic *images);
/* By ROS's convention, such a topic shares its camera_info with the raw one. */
bool rp_is_rectified_topic(const rp_topic *images);

#endif
