/* Memory cards, on which the folders are stretches of one recording rather than cameras. */
#ifndef RP_CAPTURE_FILES_CARDS_H
#define RP_CAPTURE_FILES_CARDS_H

#include "capture/files/rig.h"

/* Whether these folders, each given as a camera, are those of a card. */
bool rp_are_card_folders(const rp_file_camera *folders, int count);

/* The Phantom 4 Multispectral's names end in the band's digit: DJI_0010.JPG, DJI_0011.TIF ... DJI_0015.TIF.
 */
bool rp_has_band_digits(const rp_file_list *images);
int rp_add_bands_by_digit(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error);

/* MicaSense's names are IMG_0001_1.tif, IMG_0001_2.tif and so on. They could as well count frames, so the
 * first file must name its band. */
bool rp_has_band_numbers(const rp_file_list *images);
int rp_add_bands_by_number(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error);

#endif
