#include "binding.h"

#include <stdatomic.h>

/* Shared by the Python object and the tensors made of it. It is counted without Python, so that a tensor's
 * deleter needs no GIL, and no interpreter. */
typedef struct shared_set {
    rp_set *set;
    atomic_int users;
} shared_set;

typedef struct set_object {
    PyObject ob_base;
    session *owner; /* for its lock and its context's errors */
    shared_set *shared;
} set_object;

typedef struct exported {
    DLManagedTensorVersioned versioned;
    DLManagedTensor unversioned;
    shared_set *shared;
    described_view frame;
    int64_t shape[4], strides[4];
} exported;

PyTypeObject *set_type;

static void drop_reference(shared_set *shared) {
    if (--shared->users > 0)
        return;
    rp_set_release(shared->set);
    free(shared);
}

PyObject *adopt_set(session *owner, rp_set *set) {
    shared_set *shared = malloc(sizeof *shared);
    set_object *self = shared ? (set_object *)PyType_GenericAlloc(set_type, 0) : NULL;
    if (!self) {
        rp_set_release(set);
        free(shared);
        return PyErr_NoMemory();
    }
    *shared = (shared_set){set, 1};
    self->shared = shared;
    self->owner = (session *)Py_NewRef((PyObject *)owner);
    return (PyObject *)self;
}

static void free_set(PyObject *object) {
    set_object *self = (set_object *)object;
    /* Memory that is not kept for reuse is freed, and that waits for the device. */
    PyThreadState *thread = PyEval_SaveThread();
    drop_reference(self->shared);
    PyEval_RestoreThread(thread);
    Py_DECREF(self->owner);
    free_instance(object);
}

static rp_set *set_of(PyObject *object) {
    return ((set_object *)object)->shared->set;
}

static session *owner_of(PyObject *object) {
    return ((set_object *)object)->owner;
}

static PyObject *get_device(PyObject *object, PyObject *unused) {
    (void)unused;
    return PyLong_FromLong(rp_set_device(set_of(object)));
}

static PyObject *list_views(PyObject *object, PyObject *unused) {
    (void)unused;
    PyObject *views = PyList_New(0);
    rp_view view = {.size = sizeof view};
    for (int camera = 0; views && rp_set_view(set_of(object), camera, &view) == RP_OK; camera++) {
        PyObject *item =
            Py_BuildValue("NNNiiiiidn", PyUnicode_DecodeFSDefault(view.camera),
                          PyUnicode_DecodeFSDefault(view.key), PyLong_FromVoidPtr(view.data), view.height,
                          view.width, view.channels, view.type, view.bayer, view.white, view.strides[0]);
        if (!item || PyList_Append(views, item))
            Py_CLEAR(views);
        Py_XDECREF(item);
    }
    return views;
}

static PyObject *get_description(PyObject *object, PyObject *arguments) {
    int camera;
    rp_frame_description own = {.size = sizeof own};
    if (!PyArg_ParseTuple(arguments, "i", &camera))
        return NULL;
    if (rp_set_description(set_of(object), camera, &own) != RP_OK)
        return PyErr_Format(PyExc_IndexError, "this set has no frame of camera number %d", camera);
    return Py_BuildValue("iiiNdd", own.white_stated_by, own.is_picture, own.is_srgb,
                         own.has_time ? PyLong_FromLongLong(own.time) : Py_NewRef(Py_None), own.exposure,
                         own.iso);
}

static PyObject *wait_for_set(PyObject *object, PyObject *unused) {
    (void)unused;
    return LOCKED(owner_of(object), rp_set_wait(set_of(object))) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *order(PyObject *object, PyObject *number) {
    void *stream = PyLong_AsVoidPtr(number);
    if (PyErr_Occurred() || LOCKED(owner_of(object), rp_set_order(set_of(object), stream)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *get_table(PyObject *object, PyObject *arguments) {
    int type;
    rp_table table;
    if (!PyArg_ParseTuple(arguments, "i", &type) ||
        LOCKED(owner_of(object), rp_set_table(set_of(object), type, RP_IN_DEVICE, &table)) < 0)
        return NULL;
    return Py_BuildValue("NN", PyLong_FromVoidPtr(table.frames), PyLong_FromVoidPtr((void *)table.info));
}

static PyObject *describe_batch(PyObject *object, PyObject *unused) {
    (void)unused;
    rp_tensor batch = {.size = sizeof batch};
    if (LOCKED(owner_of(object), rp_set_tensor(set_of(object), &batch)) < 0)
        return NULL;
    const size_t *shape = batch.shape;
    return Py_BuildValue("N(nnnn)iiy#", PyLong_FromVoidPtr(batch.data), shape[0], shape[1], shape[2],
                         shape[3], batch.bits, batch.channels_last, (const char *)batch.cameras,
                         (Py_ssize_t)(shape[0] * sizeof(int)));
}

static PyObject *read_into(PyObject *object, PyObject *arguments) {
    int camera;
    Py_buffer to;
    if (!PyArg_ParseTuple(arguments, "iw*", &camera, &to))
        return NULL;
    int status =
        LOCKED(owner_of(object), camera == BATCH ? rp_set_read_tensor(set_of(object), to.buf, to.len)
                                                 : rp_set_read(set_of(object), camera, to.buf, to.len));
    PyBuffer_Release(&to);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *list_at(PyObject *object, PyObject *arguments) {
    int index;
    if (!PyArg_ParseTuple(arguments, "i", &index))
        return NULL;
    rp_list_view list = {.size = sizeof list};
    int status = LOCKED(owner_of(object), rp_set_list(set_of(object), index, &list));
    if (status != RP_OK)
        return status < 0 ? NULL : Py_NewRef(Py_None);
    return Py_BuildValue(
        "siNsNL", list.name, list.stage, PyUnicode_DecodeFSDefault(list.camera), list.columns,
        PyByteArray_FromStringAndSize(list.records, (Py_ssize_t)(list.count * list.record_size)),
        (long long)list.found);
}

static void free_exported(exported *own) {
    drop_reference(own->shared);
    free(own);
}

static void delete_versioned(DLManagedTensorVersioned *tensor) {
    free_exported(tensor->manager_ctx);
}

static void delete_unversioned(DLManagedTensor *tensor) {
    free_exported(tensor->manager_ctx);
}

const described_view *exported_frame(const DLManagedTensorVersioned *tensor) {
    return tensor->deleter == delete_versioned ? &((const exported *)tensor->manager_ctx)->frame : NULL;
}

/* A consumer renames the capsule, and then calls the deleter itself. */
static void free_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
        delete_versioned(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    else if (PyCapsule_IsValid(capsule, "dltensor"))
        delete_unversioned(PyCapsule_GetPointer(capsule, "dltensor"));
}

static int fill_frame(PyObject *object, int camera, exported *own, DLTensor *tensor) {
    rp_view *view = &own->frame.view;
    own->frame = (described_view){{.size = sizeof *view}, {.size = sizeof(rp_frame_description)}};
    if (rp_set_view(set_of(object), camera, view) != RP_OK ||
        rp_set_description(set_of(object), camera, &own->frame.description) != RP_OK) {
        PyErr_Format(PyExc_IndexError, "this set has no frame of camera number %d", camera);
        return -1;
    }
    /* If the frame comes back to a pipeline, its white must not pass for a stated one. */
    view->white = own->frame.description.white_stated_by ? view->white : 0;
    int bytes = RP_TYPE_SIZE(view->type);
    memcpy(own->shape, (int64_t[4]){view->height, view->width, view->channels}, sizeof own->shape);
    memcpy(own->strides, (int64_t[4]){view->strides[0] / bytes, view->channels, 1}, sizeof own->strides);
    tensor->data = view->data;
    tensor->ndim = view->channels == 1 ? 2 : 3;
    tensor->dtype = (DLDataType){view->type == RP_F32 ? kDLFloat : kDLUInt, 8 * bytes, 1};
    return 0;
}

static int fill_batch(PyObject *object, exported *own, DLTensor *tensor) {
    rp_tensor batch = {.size = sizeof batch};
    if (LOCKED(owner_of(object), rp_set_tensor(set_of(object), &batch)) < 0)
        return -1;
    for (int64_t axis = 3, stride = 1; axis >= 0; stride *= own->shape[axis--]) {
        own->shape[axis] = (int64_t)batch.shape[axis];
        own->strides[axis] = stride;
    }
    tensor->data = batch.data;
    tensor->ndim = 4;
    tensor->dtype = (DLDataType){kDLFloat, batch.bits, 1};
    return 0;
}

static PyObject *export_array(PyObject *object, PyObject *arguments) {
    int camera, versioned, gpu = rp_set_device(set_of(object));
    if (!PyArg_ParseTuple(arguments, "ip", &camera, &versioned))
        return NULL;
    exported *own = calloc(1, sizeof *own);
    if (!own)
        return PyErr_NoMemory();
    DLTensor tensor = {.device = {gpu < 0 ? kDLCPU : kDLCUDA, gpu < 0 ? 0 : gpu},
                       .shape = own->shape,
                       .strides = own->strides};
    if (camera == BATCH ? fill_batch(object, own, &tensor) : fill_frame(object, camera, own, &tensor)) {
        free(own);
        return NULL;
    }
    own->versioned = (DLManagedTensorVersioned){{DLPACK_MAJOR_VERSION, 0}, own, delete_versioned, 0, tensor};
    own->unversioned = (DLManagedTensor){tensor, own, delete_unversioned};
    own->shared = ((set_object *)object)->shared;
    own->shared->users++;
    PyObject *capsule = versioned ? PyCapsule_New(&own->versioned, "dltensor_versioned", free_capsule)
                                  : PyCapsule_New(&own->unversioned, "dltensor", free_capsule);
    if (!capsule)
        free_exported(own);
    return capsule;
}

static PyMethodDef methods[] = {
    {"device", get_device, METH_NOARGS, NULL},
    {"views", list_views, METH_NOARGS, NULL},
    {"description", get_description, METH_VARARGS, NULL},
    {"wait", wait_for_set, METH_NOARGS, NULL},
    {"order", order, METH_O, NULL},
    {"table", get_table, METH_VARARGS, NULL},
    {"read_into", read_into, METH_VARARGS, NULL},
    {"list_at", list_at, METH_VARARGS, NULL},
    {"batch", describe_batch, METH_NOARGS, NULL},
    {"export", export_array, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, free_set}, {Py_tp_methods, methods}, {0}};

PyType_Spec set_spec = {"rigpipe._core.Set", sizeof(set_object), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
