/* SPDX-License-Identifier: MIT */
/* One call that a thread makes for another, with what goes along from the caller. */
#ifndef THREADBOX_JOB_H
#define THREADBOX_JOB_H

#include "confinement.h"
#include "workers/seat.h"

/* The three parts of an exception, as PyErr_Fetch() gives them. */
struct raised {
	PyObject *type, *value, *traceback;
};

struct job {
	const struct glue_state *state;
	glue_work work;
	void *data;
	struct seat *caller;
	/* What the function runs under. @base may be NULL. */
	PyObject *base, *confinement;

	/* The caller's contextvars.Context, or NULL for a job that runs no Python code. */
	PyObject *context;
	PyObject *token;
	bool was_entered;
	/*
	 * The exception that the caller is handling, and a list of what the packers returned.
	 * A job that comes with luggage of its own gets none from them.
	 */
	struct raised handled;
	PyObject *luggage;

	bool is_done;
	PyObject *result;
	struct raised error;
	/* What glue_take_violations() returned as the function ended. */
	PyObject *violations;
};

/* Looks up what the stable ABI lacks. */
int glue_prepare_jobs(const struct glue_state *state);

/* The caller takes these two steps before it sends a job and after the job is done. */
int glue_pack_job(struct job *job);
void glue_unpack_job(struct job *job);

/* Runs the job on the calling thread, and stores its outcome in it. */
void glue_do_job(struct seat *seat, struct job *job);

/* Runs the job for its own caller, and returns its result. */
PyObject *glue_do_job_in_place(struct job *job);

/* Records whose thread is inside a job's function, and takes back an exception on its way. */
void glue_set_running(struct home *home, struct seat *seat);

#endif
