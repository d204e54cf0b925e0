/* The extension rigpipe._core. It holds what must be C, or fast; the package's Python gives it its manners.
 */
#ifndef RP_PYTHON_BINDING_H
#define RP_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <dlpack/dlpack.h>
#include <pthread.h>
#include <rigpipe/rigpipe.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* CUDA's legacy default stream, as DLPack and the driver both spell it. */
#define LEGACY_STREAM ((void *)1)

/* ---- session.c: a context with its source or pipeline ---- */

typedef struct message message;
typedef struct submission submission;

typedef struct session {
    PyObject ob_base;
    PyObject *messages; /* a list of (level, text), which Python empties */
    pthread_mutex_t gate, lock;
    /* Under the lock. */
    PyThreadState *thread;
    rp_context *context;
    rp_source *source;
    rp_pipeline *pipeline;
    rp_counts counts;
    message *unread;
    submission *in_flight; /* the oldest first */
} session;

extern PyType_Spec session_spec;

enum { SESSION_CLOSED = -100 }; /* beside the rp_status values */

/* Gives up the GIL and takes the lock; then the reverse, raising for a negative status, which it returns. */
void enter_session(session *self);
int leave_session(session *self, int status);
#define LOCKED(self, call) (enter_session(self), leave_session(self, call))

/* ---- submit.c: a pipeline's calls ---- */

PyObject *submit_arrays(PyObject *object, PyObject *arguments);
/* Under the lock: moves submissions to `done` if they are complete, and waits until at most `most` are left.
 */
int collect_submissions(session *self, int most, submission **done);
/* With the GIL. */
void free_submissions(submission *first);

/* ---- arrays.c: other libraries' arrays ---- */

/* What keeps an array's memory in place. All zero holds nothing. */
typedef struct loan {
    Py_buffer buffer;
    DLManagedTensorVersioned *versioned;
    DLManagedTensor *unversioned;
    PyObject *object;
    void *stream; /* where its samples are being made, if that is still to be waited for */
} loan;

/* Describes the array in `view`, whose camera is named already. End the loan after a failure too. */
int borrow_array(PyObject *array, void *stream, rp_view *view, loan *own);
void end_loan(loan *own);

/* ---- set.c: results ---- */

extern PyType_Spec set_spec;
extern PyTypeObject *set_type;

/* Takes the set, also on failure. */
PyObject *adopt_set(session *owner, rp_set *set);
/* The frame behind a tensor that we exported; NULL for another library's. */
const rp_view *exported_view(const DLManagedTensorVersioned *tensor);

static inline void free_instance(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

#endif
