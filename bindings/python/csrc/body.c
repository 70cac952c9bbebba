// SPDX-License-Identifier: MIT
/*
 * Stands for the body of a response, which a server iterates over and then closes. This is C
 * because even a body of one part takes several steps.
 */

#include "module.h"

#include "confinement.h"
#include "layers.h"

struct body {
	PyObject_HEAD
	PyObject *iterable;
	/* This is NULL until the first part is asked for, and after the last. */
	PyObject *iterator;
	/* This holds the first part, if that was taken before the server asked for it. */
	PyObject *early_part;
	bool has_ended;
	/* Whether the next step closes the iterable if that has no more parts, and has done so. */
	bool closes_at_end, is_closed;
	struct change change;
};

static struct body *new_body(PyTypeObject *type, PyObject *iterable, PyObject *confinement,
			     bool carries)
{
	struct body *self = (struct body *)PyType_GenericAlloc(type, 0);

	if (self) {
		self->iterable = Py_NewRef(iterable);
		self->change = (struct change) {
			.state = PyType_GetModuleState(type),
			.confinement = Py_NewRef(confinement),
			.adds = true,
			.carries = carries,
		};
	}
	return self;
}

static PyObject *body_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	const struct glue_state *state = PyType_GetModuleState(type);
	PyObject *confinement = PyTuple_GetItem(arguments, 1);

	if (!confinement || glue_check_confinement(state, confinement) < 0)
		return NULL;
	return (PyObject *)new_body(type, PyTuple_GetItem(arguments, 0), confinement, true);
}

/* Dropping a generator runs its `finally` blocks, so the caller must be confined. */
static void end(struct body *self)
{
	self->has_ended = true;
	Py_CLEAR(self->iterator);
}

/* The caller of this function and of the next is confined. */
static PyObject *take_part(void *body)
{
	struct body *self = body;
	PyObject *iterator, *part = NULL;

	if (!self->iterator)
		self->iterator = PyObject_GetIter(self->iterable);
	iterator = Py_XNewRef(self->iterator);
	if (iterator)
		part = PyIter_Next(iterator);
	Py_XDECREF(iterator);
	if (!part && !PyErr_Occurred())
		end(self);
	return part;
}

static PyObject *close_iterable(void *body)
{
	struct body *self = body;
	PyObject *close, *result = NULL;

	end(self);
	close = PyObject_GetAttr(self->iterable, self->change.state->names[NAME_CLOSE]);
	if (close) {
		result = PyObject_CallNoArgs(close);
		Py_DECREF(close);
	} else if (PyErr_ExceptionMatches(PyExc_AttributeError)) {
		PyErr_Clear();
		result = Py_NewRef(Py_None);
	}
	return result;
}

/*
 * A step on a worker costs two switches of thread. Most responses have one part, which the server
 * has sent by now, so one step both finds their end and closes them.
 */
static PyObject *take_part_or_close(void *body)
{
	struct body *self = body;
	PyObject *part = take_part(self);

	self->closes_at_end = false;
	self->is_closed = self->has_ended;
	if (self->is_closed)
		Py_XDECREF(close_iterable(self));
	return part;
}

static PyObject *body_next(struct body *self)
{
	PyObject *part = self->early_part;

	self->early_part = NULL;
	if (part || self->has_ended)
		return part;
	return glue_run(&self->change, self->closes_at_end ? take_part_or_close : take_part, self);
}

static PyObject *body_close(struct body *self, PyObject *unused)
{
	Py_CLEAR(self->early_part);
	if (self->is_closed)
		return Py_NewRef(Py_None);
	return glue_run(&self->change, close_iterable, self);
}

/* The server never sees a body whose first part has failed, so it is closed here. */
static void close_after_failure(struct body *self)
{
	PyObject *type, *value, *traceback;

	PyErr_Fetch(&type, &value, &traceback);
	Py_XDECREF(close_iterable(self));
	if (PyErr_Occurred())
		PyErr_WriteUnraisable(self->iterable);
	PyErr_Restore(type, value, traceback);
}

/*
 * A WSGI server sends nothing until it has the first part, so taking that in the application's own
 * step delays nothing and saves a step. A list needs no steps, and a file wrapper may need none.
 */
static PyObject *start_body(const struct change *change, PyObject *iterable)
{
	const struct glue_state *state = change->state;
	struct body *self;

	if (PyList_CheckExact(iterable) || PyObject_HasAttr(iterable, state->names[NAME_FILELIKE]))
		return Py_NewRef(iterable);
	/* No event loop runs on a WSGI server's thread, so its steps need no context variable. */
	self = new_body((PyTypeObject *)state->body_type, iterable, change->confinement, false);
	if (self && !(self->early_part = take_part(self)) && PyErr_Occurred()) {
		close_after_failure(self);
		Py_CLEAR(self);
	}
	if (self)
		self->closes_at_end = state->pool;
	return (PyObject *)self;
}

struct request {
	struct change change;
	PyObject *application, *environment, *start_response;
};

static PyObject *call_application(void *data)
{
	const struct request *request = data;
	PyObject *iterable = PyObject_CallFunctionObjArgs(
		request->application, request->environment, request->start_response, NULL);
	PyObject *body = iterable ? start_body(&request->change, iterable) : NULL;

	Py_XDECREF(iterable);
	return body;
}

/* Takes a confinement, a WSGI application and its two arguments, and returns the body. */
static PyObject *respond(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
	const struct glue_state *state = PyModule_GetState(module);
	struct request request;

	if (count != 4)
		return PyErr_Format(PyExc_TypeError, "respond() takes four arguments");
	if (glue_check_confinement(state, arguments[0]) < 0)
		return NULL;
	request = (struct request) {
		{ state, arguments[0], .adds = true, .carries = true },
		arguments[1], arguments[2], arguments[3],
	};
	return glue_run(&request.change, call_application, &request);
}

static PyObject *drop_iterable(void *body)
{
	struct body *self = body;

	end(self);
	Py_CLEAR(self->iterable);
	return NULL;
}

/* If the sandbox cannot be entered, the body is leaked, so that the rest of its code never runs. */
static void drop_unfinished(struct body *self)
{
	PyObject *type, *value, *traceback;

	PyErr_Fetch(&type, &value, &traceback);
	glue_run(&self->change, drop_iterable, self);
	if (PyErr_Occurred())
		PyErr_WriteUnraisable(NULL);
	PyErr_Restore(type, value, traceback);
}

static int body_traverse(struct body *self, visitproc visit, void *arg)
{
	Py_VISIT(Py_TYPE((PyObject *)self));
	Py_VISIT(self->iterable);
	Py_VISIT(self->iterator);
	return 0;
}

static void body_dealloc(struct body *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	PyObject_GC_UnTrack(self);
	if (self->has_ended)
		Py_DECREF(self->iterable);
	else
		drop_unfinished(self);
	Py_XDECREF(self->early_part);
	Py_DECREF(self->change.confinement);
	PyObject_GC_Del(self);
	Py_DECREF(type);
}

static PyMethodDef methods[] = {
	{ "close", (PyCFunction)body_close, METH_NOARGS, NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_new, body_new },
	{ Py_tp_traverse, body_traverse },
	{ Py_tp_dealloc, body_dealloc },
	{ Py_tp_iter, PyObject_SelfIter },
	{ Py_tp_iternext, body_next },
	{ Py_tp_methods, methods },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.ConfinedIterable",
	.basicsize = sizeof(struct body),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
	.slots = slots,
};

static PyMethodDef functions[] = {
	{ "respond", (void *)respond, METH_FASTCALL, NULL },
	{ NULL },
};

int glue_add_body(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);

	state->body_type = glue_add_type(module, &spec, NULL);
	return state->body_type ? PyModule_AddFunctions(module, functions) : -1;
}
