/* SPDX-License-Identifier: MIT */
/* What a home does about signals while it waits for a job. */
#ifndef THREADBOX_SIGNALS_H
#define THREADBOX_SIGNALS_H

#include "workers/job.h"

/* An exception from a signal's handler, such as Ctrl-C's, on its way to the running function. */
struct forwarding {
	/* This is an instance of Interruption, or NULL. */
	PyObject *interruption;
	long pause;
};

/* Returns how many milliseconds a seat may wait before it has to attend to signals, or 0. */
long glue_patience(const struct seat *seat, const struct forwarding *forwarding);

/* Runs the handlers that are due, and goes on forwarding. @job is the one that @home waits for. */
void glue_attend_to_signals(struct home *home, const struct job *job,
			    struct forwarding *forwarding);

/* Ends the forwarding. An exception that was not delivered becomes the outcome of @job. */
bool glue_interrupt_job(struct forwarding *forwarding, struct job *job);

#endif
