/* The type Session: a context, with its source or pipeline. */
#include "binding.h"

static PyObject *none_unless_failed(int status) {
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *new_session(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    PyObject *messages;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &messages))
        return NULL;
    session *self = (session *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->messages = Py_NewRef(messages);
    self->counts.size = sizeof self->counts;
    pthread_mutex_init(&self->gate, NULL);
    pthread_mutex_init(&self->lock, NULL);
    if (!(self->context = rp_context_new())) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    rp_context_on_message(self->context, keep_message, self);
    return (PyObject *)self;
}

static PyObject *set_option(PyObject *object, PyObject *arguments) {
    session *self = (session *)object;
    const char *name, *value = NULL;
    if (!PyArg_ParseTuple(arguments, "s|y", &name, &value))
        return NULL;
    return none_unless_failed(LOCKED(self, rp_context_set(self->context, name, value)));
}

static PyObject *open_pipeline(PyObject *object, PyObject *unused) {
    (void)unused;
    session *self = (session *)object;
    return none_unless_failed(LOCKED(self, rp_pipeline_open(self->context, NULL, &self->pipeline)));
}

static PyObject *set_array(PyObject *object, PyObject *arguments) {
    session *self = (session *)object;
    const char *name, *type;
    PyObject *array;
    Py_buffer data;
    if (!PyArg_ParseTuple(arguments, "yOs", &name, &array, &type) ||
        PyObject_GetBuffer(array, &data, PyBUF_C_CONTIGUOUS))
        return NULL;
    int status = LOCKED(self, rp_context_set_array(self->context, name, data.buf, type, data.ndim,
                                                   (const size_t *)data.shape));
    PyBuffer_Release(&data);
    return none_unless_failed(status);
}

static PyObject *set_file(PyObject *object, PyObject *arguments) {
    session *self = (session *)object;
    const char *name, *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "y|y#", &name, &bytes, &size))
        return NULL;
    return none_unless_failed(LOCKED(self, rp_context_set_file(self->context, name, bytes, size)));
}

/* The strings stay the tuple's. Free the list; NULL after an exception. */
static const char **list_inputs(PyObject *inputs) {
    const char **texts = calloc(PyTuple_Size(inputs) + 1, sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < PyTuple_Size(inputs); i++) {
        if (!PyArg_Parse(PyTuple_GetItem(inputs, i), "y", &texts[i])) {
            free(texts);
            return NULL;
        }
    }
    return texts;
}

static PyObject *open_source(PyObject *object, PyObject *inputs) {
    session *self = (session *)object;
    int count = (int)PyTuple_Size(inputs);
    const char **texts = list_inputs(inputs);
    int status = texts ? LOCKED(self, rp_source_open(self->context, texts, count, &self->source)) : -1;
    free(texts);
    return none_unless_failed(status);
}

static PyObject *calibrate(PyObject *object, PyObject *unused) {
    (void)unused;
    session *self = (session *)object;
    const char *text = "";
    return LOCKED(self, rp_calibrate(self->context, &text)) < 0 ? NULL : PyUnicode_DecodeFSDefault(text);
}

static PyObject *run_tool(session *self, int (*tool)(rp_context *, const char *const *, int, const char **),
                          PyObject *inputs) {
    int count = (int)PyTuple_Size(inputs);
    const char **texts = list_inputs(inputs), *text = "";
    int status = texts ? LOCKED(self, tool(self->context, texts, count, &text)) : -1;
    free(texts);
    return status < 0 ? NULL : PyUnicode_DecodeFSDefault(text);
}

static PyObject *calibrate_rig(PyObject *object, PyObject *inputs) {
    return run_tool((session *)object, rp_calibrate_rig, inputs);
}

static PyObject *align(PyObject *object, PyObject *inputs) {
    return run_tool((session *)object, rp_align, inputs);
}

/* A set; or True if none has come yet, and False at the end. */
static PyObject *read_set(PyObject *object, PyObject *unused) {
    (void)unused;
    enum { MILLISECONDS = 5 }; /* how long signals, and other threads, may have to wait */
    session *self = (session *)object;
    rp_set *set = NULL;
    int status = LOCKED(self, self->source ? rp_source_read(self->source, MILLISECONDS, &set) : RP_END);
    if (status == RP_OK)
        return adopt_set(self, set);
    rp_set_release(set);
    return status < 0 ? NULL : PyBool_FromLong(status == RP_AGAIN);
}

static PyObject *change(PyObject *object, PyObject *arguments) {
    session *self = (session *)object;
    const char *stage, *settings;
    if (!PyArg_ParseTuple(arguments, "sy", &stage, &settings))
        return NULL;
    return none_unless_failed(
        LOCKED(self, self->pipeline ? rp_pipeline_change(self->pipeline, stage, settings)
                     : self->source ? rp_job_change(rp_source_job(self->source), stage, settings)
                                    : SESSION_CLOSED));
}

static int update_counts(session *self) {
    if (self->source)
        return rp_job_counts(rp_source_job(self->source), &self->counts);
    return self->pipeline ? rp_pipeline_counts(self->pipeline, &self->counts) : RP_OK;
}

static PyObject *get_counts(PyObject *object, PyObject *unused) {
    (void)unused;
    session *self = (session *)object;
    enter_session(self);
    int status = update_counts(self);
    rp_counts counts = self->counts;
    if (leave_session(self, status) < 0)
        return NULL;
#define COUNT(name) #name, (long long)counts.name
    return Py_BuildValue("{sLsLsLsLsLsLsLsLsLsLsLsLsLsdsN}", COUNT(cameras_missing), COUNT(sets_expected),
                         COUNT(sets), COUNT(incomplete_sets), COUNT(frames_read), COUNT(frames_written),
                         COUNT(frames_failed), COUNT(frames_skipped), COUNT(frames_dropped),
                         COUNT(samples_clipped), COUNT(sets_dropped), COUNT(camera_faults),
                         COUNT(records_lost), "seconds", counts.seconds, "live",
                         PyBool_FromLong(counts.live));
}

static PyObject *close_session(PyObject *object, PyObject *unused) {
    (void)unused;
    session *self = (session *)object;
    submission *done = NULL;
    enter_session(self);
    int status = update_counts(self);
    while (self->in_flight)
        collect_submissions(self, 0, &done);
    rp_source_close(self->source);
    rp_pipeline_close(self->pipeline);
    self->source = NULL;
    self->pipeline = NULL;
    status = leave_session(self, status);
    free_submissions(done);
    return none_unless_failed(status);
}

static void free_session(PyObject *object) {
    session *self = (session *)object;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(close_session(object, NULL));
    PyErr_Restore(type, value, traceback);
    rp_context_free(self->context);
    pthread_mutex_destroy(&self->gate);
    pthread_mutex_destroy(&self->lock);
    Py_DECREF(self->messages);
    free_instance(object);
}

static PyMethodDef methods[] = {
    {"set", set_option, METH_VARARGS, NULL},
    {"set_array", set_array, METH_VARARGS, NULL},
    {"set_file", set_file, METH_VARARGS, NULL},
    {"calibrate", calibrate, METH_NOARGS, NULL},
    {"calibrate_rig", calibrate_rig, METH_VARARGS, NULL},
    {"align", align, METH_VARARGS, NULL},
    {"open_pipeline", open_pipeline, METH_NOARGS, NULL},
    {"open_source", open_source, METH_VARARGS, NULL},
    {"submit", submit_arrays, METH_VARARGS, NULL},
    {"read", read_set, METH_NOARGS, NULL},
    {"change", change, METH_VARARGS, NULL},
    {"counts", get_counts, METH_NOARGS, NULL},
    {"close", close_session, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_session}, {Py_tp_dealloc, free_session}, {Py_tp_methods, methods}, {0}};

PyType_Spec session_spec = {"rigpipe._core.Session", sizeof(session), 0, Py_TPFLAGS_DEFAULT, slots};
