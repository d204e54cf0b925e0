#include "binding.h"

/* How the arrays of one type are read. */
typedef struct route {
    PyObject *type;
    const DLPackExchangeAPI *exchange;
    bool by_buffer, by_dlpack, has_mask, may_be_negated;
} route;

static int refuse_type(const rp_view *view, PyObject *array, PyObject *spelling) {
    PyObject *dtype = PyObject_GetAttrString(array, "dtype");
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "camera %s: its samples are %S; convert them to uint8, uint16 or float32",
                 view->camera, dtype ? dtype : spelling);
    Py_XDECREF(dtype);
    return -1;
}

static int refuse_named_type(const rp_view *view, PyObject *array, const char *name) {
    PyObject *spelling = PyUnicode_FromString(name);
    if (spelling)
        refuse_type(view, array, spelling);
    Py_XDECREF(spelling);
    return -1;
}

/* `strides` count `unit` bytes each; NULL means dense. */
static int describe(rp_view *view, int dimensions, const int64_t *shape, const int64_t *strides, int unit) {
    if (dimensions != 2 && dimensions != 3) {
        PyErr_Format(PyExc_ValueError, "camera %s: its array is %d-dimensional; give H x W, or H x W x C",
                     view->camera, dimensions);
        return -1;
    }
    int *const sizes[] = {&view->height, &view->width, &view->channels};
    view->channels = 1;
    view->strided = strides != NULL;
    for (int i = 0; i < dimensions; i++) {
        if (shape[i] < 1 || shape[i] > INT_MAX) {
            PyErr_Format(PyExc_ValueError, "camera %s: its array has a side of %lld", view->camera,
                         (long long)shape[i]);
            return -1;
        }
        *sizes[i] = (int)shape[i];
        /* CuPy divides negative strides as unsigned numbers; an unsigned product wraps them back. */
        view->strides[i] = strides ? (ptrdiff_t)((uint64_t)strides[i] * unit) : 0;
    }
    if (!view->data)
        PyErr_Format(PyExc_ValueError, "camera %s: its array has no memory", view->camera);
    return view->data ? 0 : -1;
}

static int borrow_buffer(PyObject *array, rp_view *view, loan *own) {
    if (PyObject_GetBuffer(array, &own->buffer, PyBUF_RECORDS_RO)) {
        /* NumPy has no buffers of dates. */
        if (!PyErr_ExceptionMatches(PyExc_ValueError))
            return -1;
        PyErr_Clear();
        return refuse_named_type(view, array, "unreadable");
    }
    const Py_buffer *buffer = &own->buffer;
    const char *format = buffer->format ? buffer->format : "B";
    const char *code = format + (*format == '@' || *format == '=' || *format == '<');
    view->type = strcmp(code, "B") == 0   ? RP_U8
                 : strcmp(code, "H") == 0 ? RP_U16
                 : strcmp(code, "f") == 0 ? RP_F32
                                          : 0;
    if (!view->type)
        return refuse_named_type(view, array, format);
    view->data = buffer->buf;
    _Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "shapes are read as 64-bit numbers");
    return describe(view, buffer->ndim, (const int64_t *)buffer->shape, (const int64_t *)buffer->strides, 1);
}

static bool is_on_gpu(int device_type) {
    return device_type == kDLCUDA || device_type == kDLCUDAManaged;
}

/* An rp_type, or 0 if there is none for `type`. */
static int sample_type(DLDataType type) {
    if (type.lanes != 1)
        return 0;
    if (type.code == kDLUInt)
        return type.bits == 8 ? RP_U8 : type.bits == 16 ? RP_U16 : 0;
    return type.code == kDLFloat && type.bits == 32 ? RP_F32 : 0;
}

static int describe_tensor(PyObject *array, loan *own, rp_view *view) {
    if (own->versioned && own->versioned->version.major != DLPACK_MAJOR_VERSION) {
        PyErr_Format(PyExc_BufferError, "camera %s: its DLPack version %u is unknown", view->camera,
                     own->versioned->version.major);
        return -1;
    }
    const DLTensor *tensor = own->versioned ? &own->versioned->dl_tensor : &own->unversioned->dl_tensor;
    view->type = sample_type(tensor->dtype);
    if (!view->type)
        return refuse_named_type(view, array, "of another type");
    int device = (int)tensor->device.device_type;
    if (!is_on_gpu(device) && device != kDLCPU && device != kDLCUDAHost) {
        PyErr_Format(PyExc_ValueError, "camera %s: move its array to the CPU or to a CUDA device",
                     view->camera);
        return -1;
    }
    const described_view *ours = own->versioned ? exported_frame(own->versioned) : NULL;
    if (ours) {
        view->bayer = ours->view.bayer;
        view->white = ours->view.white;
        view->key = ours->view.key;
        own->description = &ours->description;
    }
    view->location = is_on_gpu(device) ? RP_IN_DEVICE : RP_IN_HOST;
    view->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return describe(view, tensor->ndim, tensor->shape, tensor->strides, RP_TYPE_SIZE(view->type));
}

/* PyTorch offers DLPack's C exchange API, which is microseconds faster than its __dlpack__. */
static int borrow_by_exchange(const DLPackExchangeAPI *exchange, PyObject *array, rp_view *view, loan *own) {
    if (exchange->managed_tensor_from_py_object_no_sync(array, &own->versioned) ||
        describe_tensor(array, own, view))
        return -1;
    if (view->location == RP_IN_HOST)
        return 0;
    DLDevice device = own->versioned->dl_tensor.device;
    if (exchange->current_work_stream(device.device_type, device.device_id, &own->stream))
        return -1;
    own->stream = own->stream ? own->stream : LEGACY_STREAM;
    return 0;
}

static PyObject *ask_for_capsule(PyObject *array, void *stream) {
    PyObject *device = PyObject_CallMethod(array, "__dlpack_device__", NULL);
    int device_type, number, known = device && PyArg_Parse(device, "(ii)", &device_type, &number);
    Py_XDECREF(device);
    if (!known)
        return NULL;
    PyObject *keywords = Py_BuildValue(
        "{sNs(ii)}", "stream", is_on_gpu(device_type) ? PyLong_FromVoidPtr(stream) : Py_NewRef(Py_None),
        "max_version", DLPACK_MAJOR_VERSION, 0);
    PyObject *none = keywords ? PyTuple_New(0) : NULL;
    PyObject *method = none ? PyObject_GetAttrString(array, "__dlpack__") : NULL;
    PyObject *capsule = method ? PyObject_Call(method, none, keywords) : NULL;
    if (method && !capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {
        /* A producer from before DLPack 1.0. */
        PyErr_Clear();
        capsule =
            PyDict_DelItemString(keywords, "max_version") ? NULL : PyObject_Call(method, none, keywords);
    }
    Py_XDECREF(method);
    Py_XDECREF(none);
    Py_XDECREF(keywords);
    return capsule;
}

/* The capsule is ours alone, and left unconsumed: its destructor then calls the tensor's deleter. */
static int borrow_by_dlpack(PyObject *array, void *stream, rp_view *view, loan *own) {
    if (!(own->object = ask_for_capsule(array, stream)))
        return -1;
    if (PyCapsule_IsValid(own->object, "dltensor_versioned"))
        own->versioned = PyCapsule_GetPointer(own->object, "dltensor_versioned");
    else if (!(own->unversioned = PyCapsule_GetPointer(own->object, "dltensor")))
        return -1;
    return describe_tensor(array, own, view);
}

/* Python code reads __cuda_array_interface__. That is slower, but the common arrays have DLPack. */
static int borrow_by_interface(PyObject *array, rp_view *view, loan *own) {
    PyObject *module = PyImport_ImportModule("rigpipe._foreign");
    PyObject *facts =
        module ? PyObject_CallMethod(module, "read_interface", "Oy", array, view->camera) : NULL;
    PyObject *data, *stream, *spelling;
    long long shape[3], strides[3];
    int dimensions, status = -1;
    if (facts &&
        PyArg_ParseTuple(facts, "OOiOi(LLL)(LLL)", &data, &stream, &view->type, &spelling, &dimensions, shape,
                         shape + 1, shape + 2, strides, strides + 1, strides + 2)) {
        own->object = Py_NewRef(array);
        own->stream = PyLong_AsVoidPtr(stream);
        view->data = PyLong_AsVoidPtr(data);
        view->location = RP_IN_DEVICE;
        if (!PyErr_Occurred())
            status = view->type ? describe(view, dimensions, (int64_t[]){shape[0], shape[1], shape[2]},
                                           (int64_t[]){strides[0], strides[1], strides[2]}, 1)
                                : refuse_type(view, array, spelling);
    }
    Py_XDECREF(facts);
    Py_XDECREF(module);
    return status;
}

static const DLPackExchangeAPI *find_exchange(PyObject *type) {
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    const DLPackExchangeAPIHeader *api =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    PyErr_Clear();
    Py_XDECREF(capsule);
    while (api && api->version.major != DLPACK_MAJOR_VERSION)
        api = api->prev_api;
    return (const DLPackExchangeAPI *)api;
}

/* A missing attribute costs an exception, so the route of the last type is cached. */
static route find_route(PyObject *array) {
    static route last;
    PyObject *type = (PyObject *)Py_TYPE(array);
    if (type == last.type)
        return last;
    /* The buffer protocol suits any host array. CuPy's arrays have it too, but always refuse it. */
    route found = {Py_NewRef(type),
                   find_exchange(type),
                   PyObject_CheckBuffer(array) && !PyObject_HasAttrString(type, "__cuda_array_interface__"),
                   PyObject_HasAttrString(type, "__dlpack__"),
                   PyObject_HasAttrString(type, "recordmask"),
                   PyObject_HasAttrString(type, "is_neg")};
    PyObject *earlier = last.type;
    last = found;
    Py_XDECREF(earlier);
    return found;
}

/* PyTorch may negate a tensor by a flag alone, as for z.conj().imag, and DLPack loses the flag. */
static int refuse_negated(PyObject *array, const rp_view *view) {
    PyObject *answer = PyObject_CallMethod(array, "is_neg", NULL);
    if (answer == Py_True)
        PyErr_Format(PyExc_ValueError, "camera %s: its tensor is lazily negated; give tensor.resolve_neg()",
                     view->camera);
    int status = answer && answer != Py_True ? 0 : -1;
    Py_XDECREF(answer);
    return status;
}

int borrow_array(PyObject *array, void *stream, rp_view *view, loan *own) {
    route way = find_route(array);
    if (way.has_mask) {
        PyErr_Format(PyExc_TypeError,
                     "camera %s: its array is masked; give float32 with NaN where it is invalid",
                     view->camera);
        return -1;
    }
    if (way.may_be_negated && refuse_negated(array, view))
        return -1;
    return way.exchange    ? borrow_by_exchange(way.exchange, array, view, own)
           : way.by_buffer ? borrow_buffer(array, view, own)
           : way.by_dlpack ? borrow_by_dlpack(array, stream, view, own)
                           : borrow_by_interface(array, view, own);
}

void end_loan(loan *own) {
    PyBuffer_Release(&own->buffer);
    if (own->object)
        Py_DECREF(own->object);
    else if (own->versioned && own->versioned->deleter)
        own->versioned->deleter(own->versioned);
}
