/* Makes CFITSIO safe to call from any thread. */
#ifndef RP_FORMATS_IMAGE_FITS_LOCK_H
#define RP_FORMATS_IMAGE_FITS_LOCK_H

/* Around every use of CFITSIO. They take a lock where it was built without threads. */
void rp_fits_enter(void);
int rp_fits_leave(int status);

#endif
