// SPDX-License-Identifier: GPL-2.0-only
/* The table's rows for System V and POSIX IPC. */
#include "promise_table.h"

#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#define OLD_KEY 1
#define NEW_KEY 2

static struct { long type; char text[1]; } message = { 1 };
static int memory, semaphore, queue;

static void objects(void)
{
	must(unshare(CLONE_NEWIPC));
	memory = must(shmget(OLD_KEY, 4096, IPC_CREAT | 0600));
	semaphore = must(semget(OLD_KEY, 1, IPC_CREAT | 0600));
	queue = must(msgget(OLD_KEY, IPC_CREAT | 0600));
	must(msgsnd(queue, &message, 1, 0));
	must(mq_open("/old", O_RDWR | O_CREAT, 0600, NULL));
}

static int queued(void)
{
	struct msqid_ds status;

	must(msgctl(queue, IPC_STAT, &status));
	return status.msg_qnum;
}

NEEDS(UNIX, shm_create, objects, shmget(NEW_KEY, 1, IPC_CREAT), shmget(NEW_KEY, 0, 0) >= 0);
NEEDS(UNIX, shm_find, objects, shmget(OLD_KEY, 0, 0), SUCCEEDED);
NEEDS(UNIX, shm_attach, objects, shmat(memory, NULL, 0), SUCCEEDED);
NEEDS(UNIX, shm_remove, objects, shmctl(memory, IPC_RMID, NULL), shmget(OLD_KEY, 0, 0) < 0);
NEEDS(UNIX, sem_create, objects, semget(NEW_KEY, 1, IPC_CREAT), semget(NEW_KEY, 0, 0) >= 0);
NEEDS(UNIX, sem_find, objects, semget(OLD_KEY, 0, 0), SUCCEEDED);
NEEDS(UNIX, sem_raise, objects, semop(semaphore, &(struct sembuf){ .sem_op = 1 }, 1),
	semctl(semaphore, 0, GETVAL) == 1);
NEEDS(UNIX, sem_remove, objects, semctl(semaphore, 0, IPC_RMID), semget(OLD_KEY, 0, 0) < 0);
NEEDS(UNIX, msg_create, objects, msgget(NEW_KEY, IPC_CREAT), msgget(NEW_KEY, 0) >= 0);
NEEDS(UNIX, msg_find, objects, msgget(OLD_KEY, 0), SUCCEEDED);
NEEDS(UNIX, msg_send, objects, msgsnd(queue, &message, 1, 0), queued() == 2);
NEEDS(UNIX, msg_receive, objects, msgrcv(queue, &message, 1, 0, 0), queued() == 0,
	.refusal = EACCES);
NEEDS(UNIX, msg_remove, objects, msgctl(queue, IPC_RMID, NULL), msgget(OLD_KEY, 0) < 0);
NEEDS(UNIX, mq_create, objects, mq_open("/new", O_RDWR | O_CREAT, 0600, NULL),
	mq_open("/new", O_RDWR) >= 0);
NEEDS(UNIX, mq_open, objects, mq_open("/old", O_RDWR), SUCCEEDED);
/* glibc would turn EPERM into EACCES. */
NEEDS(UNIX, mq_remove, objects, syscall(SYS_mq_unlink, "old"), mq_open("/old", O_RDWR) < 0);

TEST_HARNESS_MAIN
