/* What OpenCV and people write, but libyaml rejects or misreads. Lines keep their numbers. */
#ifndef RP_FORMATS_TEXT_YAML_REPAIR_H
#define RP_FORMATS_TEXT_YAML_REPAIR_H

/* Which departures from YAML are accepted. */
typedef enum rp_yaml_dialect { RP_YAML_CALIBRATION, RP_YAML_SETTINGS } rp_yaml_dialect;

/* Rewrites the dialect as YAML, line for line. Free the result; NULL if memory ran out. */
char *rp_yaml_repair(const char *text, rp_yaml_dialect dialect);

#endif
