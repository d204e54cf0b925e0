/* Gives the cameras' frames rising times, whatever their publishers put into the headers. */
#ifndef RP_MODULES_BAGS_STAMPS_H
#define RP_MODULES_BAGS_STAMPS_H

#include "modules/bags/catalogue.h"

/* Sorts each topic's frames, and mends their stamps so that they rise, with a warning. */
int rp_settle_stamps(rp_topic *const *topics, int count, const rp_log *log, rp_error *error);

#endif
