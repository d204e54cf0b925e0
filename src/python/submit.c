#include "binding.h"

enum { MOST_IN_FLIGHT = 8 };

/* One call's arrays. They are referenced until the device has read them. Otherwise their library could reuse
 * a temporary array's memory too early. */
struct submission {
    submission *next;
    rp_set *wrapped;
    int count;
    rp_view *views; /* in the same allocation, after `loans` */
    loan loans[];
};

void free_submissions(submission *first) {
    if (!first)
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (submission *next; first; first = next) {
        next = first->next;
        for (int i = 0; i < first->count; i++)
            end_loan(&first->loans[i]);
        free(first);
    }
    PyErr_Restore(type, value, traceback);
}

static void finish(submission *own, submission **done) {
    rp_set_release(own->wrapped);
    own->next = *done;
    *done = own;
}

int collect_submissions(session *self, int most, submission **done) {
    int count = 0, status = RP_OK;
    for (const submission *own = self->in_flight; own; own = own->next)
        count++;
    while (self->in_flight && status == RP_OK) {
        submission *oldest = self->in_flight;
        status = count-- > most ? rp_set_wait(oldest->wrapped) : rp_set_poll(oldest->wrapped);
        if (status == RP_AGAIN)
            return RP_OK;
        self->in_flight = oldest->next;
        finish(oldest, done);
    }
    return status;
}

static int borrow_all(submission *own, PyObject *arrays, PyObject *names, void *stream) {
    for (int i = 0; i < own->count; i++) {
        rp_view *view = &own->views[i];
        view->size = sizeof *view;
        if (names != Py_None && !PyArg_Parse(PyTuple_GetItem(names, i), "y", &view->camera))
            return -1;
        PyObject *array = PyTuple_GetItem(arrays, i);
        char numbered[16];
        if (names == Py_None) {
            snprintf(numbered, sizeof numbered, "cam%d", i);
            view->camera = numbered;
        }
        int failed = array != Py_None && borrow_array(array, stream, view, &own->loans[i]);
        view->camera = names == Py_None ? NULL : view->camera;
        if (failed)
            return -1;
    }
    return 0;
}

/* Makes `stream` wait for the work queued on `other`. An empty set serves as the event. */
static int follow_stream(session *self, const submission *own, void *other, void *stream) {
    rp_view *empty = calloc(own->count, sizeof *empty);
    if (!empty)
        return RP_ERROR_MEMORY;
    for (int i = 0; i < own->count; i++)
        empty[i] = (rp_view){sizeof *empty, .camera = own->views[i].camera};
    rp_set *marker;
    int status = rp_set_wrap(self->context, empty, own->count, other, &marker);
    if (status == RP_OK)
        status = rp_set_order(marker, stream);
    rp_set_release(marker);
    free(empty);
    return status;
}

static int run(session *self, submission *own, void *stream, submission **done, rp_set **result) {
    int status = self->pipeline ? collect_submissions(self, MOST_IN_FLIGHT - 1, done) : SESSION_CLOSED;
    void *followed = stream;
    bool on_device = false;
    for (int i = 0; status == RP_OK && i < own->count; i++) {
        void *other = own->loans[i].stream;
        if (other && other != stream && other != followed)
            status = follow_stream(self, own, followed = other, stream);
        on_device |= own->views[i].location == RP_IN_DEVICE;
    }
    if (status == RP_OK)
        status = rp_set_wrap(self->context, own->views, own->count, stream, &own->wrapped);
    for (int i = 0; status == RP_OK && i < own->count; i++)
        if (own->loans[i].description)
            status = rp_set_describe(own->wrapped, i, own->loans[i].description);
    if (status == RP_OK)
        status = rp_pipeline_submit(self->pipeline, own->wrapped, stream, result);
    if (own->wrapped && on_device) {
        submission **end = &self->in_flight;
        while (*end)
            end = &(*end)->next;
        *end = own;
    } else {
        finish(own, done);
    }
    return status;
}

PyObject *submit_arrays(PyObject *object, PyObject *arguments) {
    session *self = (session *)object;
    PyObject *arrays, *names, *stream_number;
    if (!PyArg_ParseTuple(arguments, "O!OO", &PyTuple_Type, &arrays, &names, &stream_number))
        return NULL;
    void *stream = PyLong_AsVoidPtr(stream_number);
    if (PyErr_Occurred())
        return NULL;
    int count = (int)PyTuple_Size(arrays);
    submission *own = calloc(1, sizeof *own + count * (sizeof(loan) + sizeof(rp_view))), *done = NULL;
    if (!own)
        return PyErr_NoMemory();
    own->count = count;
    own->views = (rp_view *)(own->loans + count);
    if (borrow_all(own, arrays, names, stream)) {
        free_submissions(own);
        return NULL;
    }
    rp_set *result = NULL;
    int status = LOCKED(self, run(self, own, stream, &done, &result));
    free_submissions(done);
    if (status == RP_OK)
        return adopt_set(self, result);
    rp_set_release(result);
    return NULL;
}
