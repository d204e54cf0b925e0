/* What our videos remember, beside the description of their samples. */
#ifndef RP_MODULES_VIDEO_TAGS_H
#define RP_MODULES_VIDEO_TAGS_H

#define RP_DESCRIPTION_TAG "comment"
/* As the name of the program that wrote the file. Any other that rewrites it, perhaps in colour, puts its
 * own.
 */
#define RP_MONO_WRITER "rigpipe (mono)"

#endif
