// SPDX-License-Identifier: MIT
/* Telling by a file's ctime whether it has changed since some moment. */

#include <errno.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "tree/files.h"
#include "tree/moment.h"

#define NANOSECONDS 1000000000
#define TICK_POLL_NANOSECONDS 250000
/* No kernel's tick is as long as this many polls, so only a clock that was set back needs it. */
#define TICK_POLLS 80
#define ZFS_SUPER_MAGIC 0x2fc12fc1

static int64_t in_nanoseconds(struct timespec time)
{
	/* A damaged file system can hold times that would overflow. */
	return MAX(MIN(time.tv_sec, INT64_MAX / NANOSECONDS - 1), 0) * NANOSECONDS + time.tv_nsec;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return in_nanoseconds(time);
}

bool has_reliable_ctimes(int directory)
{
	struct statfs system;
	struct stat state;

	/* ext4 with small inodes keeps only whole seconds. */
	if (fstatfs(directory, &system) || fstat(directory, &state) || !state.st_ctim.tv_nsec)
		return false;
	/* These also give a new ctime to a file that is renamed, which POSIX leaves open. */
	switch ((uint32_t)system.f_type) {
	case BTRFS_SUPER_MAGIC:
	case EXT4_SUPER_MAGIC:
	case F2FS_SUPER_MAGIC:
	case OVERLAYFS_SUPER_MAGIC:
	case TMPFS_MAGIC:
	case XFS_SUPER_MAGIC:
	case ZFS_SUPER_MAGIC:
		return true;
	default:
		return false;
	}
}

static int watch_clock(void)
{
	const struct itimerspec never = { .it_value.tv_sec = INT64_MAX / NANOSECONDS };
	int fd = or_die(timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK), "watch",
			"the clock");

	or_die(timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL),
	       "watch", "the clock");
	return fd;
}

/*
 * File times advance in clock ticks. From Linux 6.13, changing a file whose times were just read
 * moves them on at once, for every file system, and there is no tick to wait for.
 */
static bool have_file_times_passed(int64_t time, int scratch)
{
	struct stat state;

	if (read_clock(CLOCK_REALTIME_COARSE) > time)
		return true;
	return !fstat(scratch, &state) && !futimens(scratch, NULL) && !fstat(scratch, &state) &&
	       in_nanoseconds(state.st_ctim) > time;
}

struct moment moment_take(int scratch)
{
	struct moment moment = { .clock_changes = watch_clock() };

	moment.time = read_clock(CLOCK_REALTIME);
	moment.offset = moment.time - read_clock(CLOCK_BOOTTIME);
	for (int polls = 0; polls < TICK_POLLS; polls++) {
		if (have_file_times_passed(moment.time, scratch))
			break;
		if (polls)
			nanosleep(&(struct timespec){ .tv_nsec = TICK_POLL_NANOSECONDS }, NULL);
	}
	return moment;
}

/* The clocks are read in the opposite order here, so a delay cannot look like a step back. */
void moment_follow_clock(struct moment *moment)
{
	uint64_t count;
	bool was_set = read(moment->clock_changes, &count, sizeof(count)) < 0 && errno == ECANCELED;
	int64_t since_boot = read_clock(CLOCK_BOOTTIME);
	int64_t setback = moment->offset - (read_clock(CLOCK_REALTIME) - since_boot);

	moment->setback = MAX(moment->setback, setback);
	moment->clock_was_set |= was_set || setback > 0;
}

bool changed_since(struct moment *moment, const struct stat *state)
{
	int64_t time = in_nanoseconds(state->st_ctim);

	moment_follow_clock(moment);
	if (time <= moment->time - moment->setback)
		return false;
	/* A time in the future is an old one, from before the clock was last set back. */
	return moment->clock_was_set || time <= read_clock(CLOCK_REALTIME);
}
