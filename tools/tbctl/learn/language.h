/* SPDX-License-Identifier: MIT */
/* Guessing the language of the program that has made a sandbox. */
#ifndef THREADBOX_LEARN_LANGUAGE_H
#define THREADBOX_LEARN_LANGUAGE_H

#include "events/event.h"

enum language { LANGUAGE_UNKNOWN, LANGUAGE_PYTHON, LANGUAGE_JAVA, LANGUAGE_C };

/* @is_live says that the event's process may still be running, and so can be looked at. */
enum language language_of(const struct event *event, bool is_live);
/* @command is NULL for a saved log. The result is never LANGUAGE_UNKNOWN. */
enum language language_of_command(char **command);

#endif
