/* SPDX-License-Identifier: MIT */
/* The observer is the program behind --events. It is sent what a run does, and may answer. */
#ifndef THREADBOX_OBSERVER_H
#define THREADBOX_OBSERVER_H

#include <poll.h>

#include "events/event.h"

#define OBSERVER_SOURCES 2

struct observer;

/* Without @answers, which is then -1, everything is allowed. @stop ends the run's processes. */
struct observer *observer_open(int events, int answers, void (*stop)(void));
/* Names the run whose questions are answered. @channel is from tb_open_run(). */
void observer_attach(struct observer *observer, const struct threadbox_policy *policy, int channel);
/* Takes any event of the run. Nothing here blocks. */
void observer_take(struct observer *observer, const struct event *event);
/* While this is true the run's events should be left unread, which slows the run down. */
bool observer_is_behind(const struct observer *observer);
/* Fills in what to poll for. */
void observer_sources(const struct observer *observer, struct pollfd sources[OBSERVER_SOURCES]);
/* Sends and receives what it can. */
void observer_step(struct observer *observer);
/* The run has ended, and its last event has been taken. */
void observer_end(struct observer *observer);
/* Returns whether, after the end, nothing is left to send or to wait for. */
bool observer_is_done(const struct observer *observer);
/* Returns whether the observer has aborted the run, or has failed. */
bool observer_has_aborted(const struct observer *observer);

#endif
