// SPDX-License-Identifier: MIT
/* Printing messages from a thread, so that a stalled reader delays nothing else. */

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/backlog.h"
#include "common/output.h"

struct message {
	struct message *next;
	char line[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct message *first, **end = &first;
static bool finishing, has_printer;
static pthread_t printer;

static void enqueue(const char *line)
{
	struct message *message = allocated(calloc(1, sizeof(*message) + strlen(line) + 1));

	strcpy(message->line, line);
	pthread_mutex_lock(&lock);
	*end = message;
	end = &message->next;
	pthread_cond_signal(&changed);
	pthread_mutex_unlock(&lock);
}

/* Waits for a message. Returns NULL once no more will come. */
static struct message *dequeue(void)
{
	struct message *message;

	pthread_mutex_lock(&lock);
	while (!first && !finishing)
		pthread_cond_wait(&changed, &lock);
	message = first;
	first = message ? message->next : NULL;
	if (!first)
		end = &first;
	pthread_mutex_unlock(&lock);
	return message;
}

static void *print_all(void *unused)
{
	struct message *message;

	while ((message = dequeue())) {
		print_line(message->line);
		free(message);
	}
	return unused;
}

void backlog_start(void)
{
	/* If there is no room for a thread, the messages wait for backlog_finish(). */
	has_printer = !pthread_create(&printer, NULL, print_all, NULL);
	print_messages_with(enqueue);
}

void backlog_finish(void)
{
	print_messages_with(print_line);
	pthread_mutex_lock(&lock);
	finishing = true;
	pthread_cond_signal(&changed);
	pthread_mutex_unlock(&lock);
	if (has_printer)
		pthread_join(printer, NULL);
	has_printer = false;
	print_all(NULL);
}
