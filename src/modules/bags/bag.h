/* The module's entry: a bag's image topics as tracks. */
#ifndef RP_MODULES_BAGS_BAG_H
#define RP_MODULES_BAGS_BAG_H

#include "capture/files/bags.h"
#include "core/module.h"

RP_MODULE_ENTRY rp_open_bag_files rp_open_bag;

#endif
