/* Calls into the library: without the GIL, under the session's lock, and with errors as exceptions. */
#include "binding.h"

/* The library sends messages while the GIL is released, so they are queued until it is held again. */
struct message {
    message *next;
    int level;
    char text[];
};

void keep_message(void *user, int level, const char *text) {
    session *self = user;
    size_t size = strlen(text) + 1;
    message *kept = malloc(sizeof *kept + size);
    if (!kept)
        return;
    *kept = (message){self->unread, level};
    memcpy(kept->text, text, size);
    self->unread = kept;
}

static int pass_on_messages(session *self, message *newest) {
    Py_ssize_t end = newest ? PyList_Size(self->messages) : 0;
    int failed = 0;
    for (message *next; newest; newest = next) {
        next = newest->next;
        PyObject *item =
            failed ? NULL : Py_BuildValue("iN", newest->level, PyUnicode_DecodeFSDefault(newest->text));
        failed = !item || PyList_Insert(self->messages, end, item);
        Py_XDECREF(item);
        free(newest);
    }
    return failed;
}

static void raise_status(int status, const char *text) {
    PyObject *errors = PyImport_ImportModule("rigpipe._errors");
    PyObject *error =
        errors ? PyObject_CallMethod(errors, "error_for", "iN", status, PyUnicode_DecodeFSDefault(text))
               : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
}

void enter_session(session *self) {
    PyThreadState *thread = PyEval_SaveThread();
    /* A waiting thread holds `gate`, so a thread that reads in a loop cannot retake `lock` ahead of it. */
    pthread_mutex_lock(&self->gate);
    pthread_mutex_lock(&self->lock);
    pthread_mutex_unlock(&self->gate);
    self->thread = thread;
}

int leave_session(session *self, int status) {
    PyThreadState *thread = self->thread;
    message *unread = self->unread;
    self->unread = NULL;
    char *text = status < 0 ? strdup(rp_context_error(self->context)) : NULL;
    pthread_mutex_unlock(&self->lock);
    PyEval_RestoreThread(thread);
    if (pass_on_messages(self, unread))
        status = RP_ERROR_MEMORY;
    else if (status == SESSION_CLOSED)
        raise_status(RP_ERROR_INVALID, "it has been closed");
    else if (status < 0)
        raise_status(status, text ? text : "out of memory");
    free(text);
    return status;
}
