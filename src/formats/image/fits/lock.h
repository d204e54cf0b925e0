/* Makes CFITSIO safe to call from any thread. */
#ifndef RP_FORMATS_IMAGE_FITS_LOCK_H
#define RP_FORMATS_IMAGE_FITS_LOCK_H

/* Call these around every use of CFITSIO. They take a lock if it was built without thread support. */
void rp_fits_enter(void);
int rp_fits_leave(int status);

#endif
