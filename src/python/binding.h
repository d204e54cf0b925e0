/* The extension rigpipe._core: the parts that must be in C, or fast. The Python files wrap it. */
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

/* ---- lock.c: calls into the library ---- */

enum { SESSION_CLOSED = -100 }; /* a status of the binding, unlike any rp_status */

/* Releases the GIL, and takes the lock. */
void enter_session(session *self);
/* Undoes enter_session, and hands the messages to Python. Returns `status`, and raises if it is negative. */
int leave_session(session *self, int status);
#define LOCKED(self, call) (enter_session(self), leave_session(self, call))
/* An rp_message_handler, whose `user` is the session. */
void keep_message(void *user, int level, const char *text);

/* ---- session.c: a context with its source or pipeline ---- */

extern PyType_Spec session_spec;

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
    void *stream; /* the stream that writes the samples; NULL if there is none to wait for */
    const rp_frame_description *description; /* of a frame of ours; else NULL */
} loan;

/* Describes the array in `view`, whose `camera` must be set. Call end_loan after a failure too. */
int borrow_array(PyObject *array, void *stream, rp_view *view, loan *own);
void end_loan(loan *own);

/* ---- set.c: results ---- */

enum { BATCH = -1 }; /* in place of a camera's number */

extern PyType_Spec set_spec;
extern PyTypeObject *set_type;

/* Takes ownership of `set`, also on failure. */
PyObject *adopt_set(session *owner, rp_set *set);
typedef struct described_view {
    rp_view view;
    rp_frame_description description;
} described_view;

/* The frame behind a tensor that we exported; NULL for another library's. */
const described_view *exported_frame(const DLManagedTensorVersioned *tensor);

static inline void free_instance(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

#endif
