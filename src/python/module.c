#include "binding.h"

static PyObject *option_at(PyObject *module, PyObject *arguments) {
    (void)module;
    int option;
    rp_option_info info = {.size = sizeof info};
    if (!PyArg_ParseTuple(arguments, "i", &option))
        return NULL;
    if (rp_option_at(option, &info) != RP_OK)
        Py_RETURN_NONE;
    return Py_BuildValue("sNi", info.name, PyBool_FromLong(!info.takes), info.groups);
}

static PyObject *stage_at(PyObject *module, PyObject *arguments) {
    (void)module;
    int stage;
    rp_stage_info info = {.size = sizeof info};
    if (!PyArg_ParseTuple(arguments, "i", &stage))
        return NULL;
    if (rp_stage_at(stage, &info) != RP_OK)
        Py_RETURN_NONE;
    return Py_BuildValue("{ssssssss}i", "name", info.name, "group", info.group, "summary", info.summary,
                         "details", info.details, info.option_count);
}

static PyObject *stage_option_at(PyObject *module, PyObject *arguments) {
    (void)module;
    int stage, option;
    rp_stage_option_info info = {.size = sizeof info};
    if (!PyArg_ParseTuple(arguments, "ii", &stage, &option))
        return NULL;
    if (rp_stage_option_at(stage, option, &info) != RP_OK)
        return PyErr_Format(PyExc_IndexError, "stage %d has no option %d", stage, option);
    return Py_BuildValue("{ssssssszsdsdsNsN}", "name", info.name, "takes", info.takes, "help", info.help,
                         "default", info.default_value, "min", info.min, "max", info.max, "required",
                         PyBool_FromLong(info.required), "per_camera", PyBool_FromLong(info.per_camera));
}

static PyMethodDef functions[] = {
    {"option_at", option_at, METH_VARARGS, NULL},
    {"stage_at", stage_at, METH_VARARGS, NULL},
    {"stage_option_at", stage_option_at, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "rigpipe._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    PyObject *session_type = module ? PyType_FromSpec(&session_spec) : NULL;
    set_type = session_type ? (PyTypeObject *)PyType_FromSpec(&set_spec) : NULL;
    if (!set_type || PyModule_AddType(module, set_type) ||
        PyModule_AddType(module, (PyTypeObject *)session_type) ||
        PyModule_AddStringConstant(module, "version", rp_version()) || PyModule_AddIntMacro(module, BATCH) ||
        PyModule_AddIntMacro(module, RP_U8) || PyModule_AddIntMacro(module, RP_U16) ||
        PyModule_AddIntMacro(module, RP_F32) || PyModule_AddIntMacro(module, RP_OPTIONS_INPUT) ||
        PyModule_AddIntMacro(module, RP_OPTIONS_ENGINE) || PyModule_AddIntMacro(module, RP_OPTIONS_RUN) ||
        PyModule_AddIntMacro(module, RP_OPTIONS_CALIBRATE) || PyModule_AddIntMacro(module, RP_OPTIONS_ALIGN))
        Py_CLEAR(module);
    Py_XDECREF(session_type);
    return module;
}
