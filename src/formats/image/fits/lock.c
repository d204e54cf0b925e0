#include "formats/image/fits/lock.h"

#ifdef RP_HAVE_CFITSIO
#include <fitsio.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* CFITSIO would initialise itself at its first use, where two threads can race. If this fails, that use
 * reports it. */
static void start_library(void) {
    fits_init_cfitsio();
}

void rp_fits_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    if (!fits_is_reentrant())
        pthread_mutex_lock(&lock);
}

int rp_fits_leave(int status) {
    if (!fits_is_reentrant())
        pthread_mutex_unlock(&lock);
    return status;
}

#endif
