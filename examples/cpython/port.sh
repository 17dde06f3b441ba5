# shellcheck shell=bash
# CPython on oslimits, as edits for examples/edit. It keeps CPython's own sched_getaffinity call, because
# os_active_processor_count would miss a pinned thread, and a mask that was just set.

in_file Modules/posixmodule.c
before '#include <stdio.h>' '#include <oslimits.h>             // oslimits_cpu_quota()'
before 'static PyMethodDef posix_methods[] = {' '/* Given the CPUs in the mask, how many the process can keep busy. */
static PyObject *
os__limit_cpu_count(PyObject *module, PyObject *arg)
{
    int cpus = PyLong_AsInt(arg);
    if (cpus == -1 && PyErr_Occurred()) {
        return NULL;
    }
    int override = oslimits_processor_count_override();
    if (override > 0) {
        return PyLong_FromLong(override);
    }
    return PyLong_FromDouble(fmin(cpus, ceil(oslimits_cpu_quota())));
}
'
before OS_CPU_COUNT_METHODDEF '    {"_limit_cpu_count", os__limit_cpu_count, METH_O},'

# This definition is skipped under -X cpu_count and PYTHON_CPU_COUNT, so they still win.
in_file Lib/os.py
before 'def process_cpu_count():' '    from posix import _limit_cpu_count
'
change 'return len(sched_getaffinity(0))' 'len(sched_getaffinity(0))' '_limit_cpu_count(len(sched_getaffinity(0)))'
