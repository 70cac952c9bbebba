// SPDX-License-Identifier: MIT
/* Where the supervisor leaves records for this process's threads, as the module does. */

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "violations/inbox.h"

#define SLOTS (4 * THREADBOX_RECORDS_MAX)
/* Two records are of the same violation if they agree from this offset on. */
#define IDENTITY offsetof(struct threadbox_record, policy_id)

struct slot {
	/* This is 0 if the slot is free. */
	pid_t reader;
	/* This is the value of @deliveries when the violation last happened. */
	uint64_t age;
};

atomic_int tb_violation_signal;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct slot slots[SLOTS];
/* These take no memory until they are used. */
static struct threadbox_record records[SLOTS];
static _Atomic uint64_t deliveries;
/* This is the value of @deliveries when the calling thread last found no record. */
static _Thread_local uint64_t deliveries_seen;

static void empty_in_child(void)
{
	pthread_mutex_init(&mutex, NULL);
	if (deliveries)
		memset(slots, 0, sizeof(slots));
}

__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(NULL, NULL, empty_in_child);
}

/* The functions down to store() need the mutex. This one returns NULL if there is no record. */
static struct slot *oldest_of(pid_t reader, size_t *count)
{
	struct slot *oldest = NULL;

	*count = 0;
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		if (slot->reader != reader)
			continue;
		++*count;
		if (!oldest || slot->age < oldest->age)
			oldest = slot;
	}
	return oldest;
}

static struct slot *find_same(pid_t reader, const struct threadbox_record *record)
{
	for (size_t i = 0; i < SLOTS; i++)
		if (slots[i].reader == reader &&
		    !memcmp((const char *)&records[i] + IDENTITY, (const char *)record + IDENTITY,
			    sizeof(*record) - IDENTITY))
			return &slots[i];
	return NULL;
}

/* A reader that has its share gives up its own oldest record, and not another reader's. */
static struct slot *make_room(pid_t reader)
{
	size_t count;
	struct slot *room = oldest_of(reader, &count);

	if (count >= THREADBOX_RECORDS_MAX)
		return room;
	room = slots;
	for (struct slot *slot = slots; room->reader && slot < slots + SLOTS; slot++)
		if (!slot->reader || slot->age < room->age)
			room = slot;
	return room;
}

/* Returns the serial of a new record that @signals, or 0. */
static uint32_t store(pid_t reader, const struct threadbox_record *record, bool signals)
{
	static uint32_t serial;
	struct slot *same = find_same(reader, record), *slot = same ?: make_room(reader);
	struct threadbox_record *kept = &records[slot - slots];
	uint32_t lost = slot->reader == reader ? kept->lost + kept->count : 0;

	*slot = (struct slot) { reader, ++deliveries };
	if (same) {
		kept->count += kept->count < UINT32_MAX;
		return 0;
	}
	*kept = *record;
	kept->count = 1;
	kept->lost = lost;
	serial = serial + 1 ?: 1;
	return kept->serial = signals ? serial : 0;
}

static void send_signal(pid_t reader, uint32_t serial)
{
	siginfo_t info = { .si_signo = tb_violation_signal, .si_code = SI_QUEUE };

	info.si_int = (int)serial;
	if (info.si_signo)
		syscall(SYS_rt_tgsigqueueinfo, getpid(), reader, info.si_signo, &info);
}

void tb_inbox_deliver(pid_t reader, const struct threadbox_record *record, bool signals)
{
	struct timespec until;
	uint32_t serial;

	/* The holder may itself be waiting for the supervisor, in a signal's handler. */
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec++;
	if (pthread_mutex_timedlock(&mutex, &until))
		return;
	serial = store(reader, record, signals);
	pthread_mutex_unlock(&mutex);
	if (serial)
		send_signal(reader, serial);
}

/* Returns whether the calling thread has a record. Unless @record is NULL, it is moved there. */
static bool look(struct threadbox_record *record)
{
	struct slot *slot;
	size_t count;
	pid_t reader;

	if (deliveries_seen == deliveries)
		return false;
	reader = gettid();
	pthread_mutex_lock(&mutex);
	slot = oldest_of(reader, &count);
	if (!slot) {
		deliveries_seen = deliveries;
	} else if (record) {
		*record = records[slot - slots];
		slot->reader = 0;
	}
	pthread_mutex_unlock(&mutex);
	return slot;
}

bool tb_inbox_has_records(void)
{
	return look(NULL);
}

bool tb_inbox_take(struct threadbox_record *record)
{
	return look(record);
}

void tb_inbox_clear(void)
{
	struct threadbox_record dropped;

	while (look(&dropped))
		;
}
