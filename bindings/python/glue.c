// SPDX-License-Identifier: MIT
/* What the Python binding needs from the interpreter's C interface. */

#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include "glue.h"

void glue_interrupt(unsigned long thread)
{
	PyGILState_STATE state = PyGILState_Ensure();

	PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt);
	PyGILState_Release(state);
}
