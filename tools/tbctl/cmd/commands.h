/* SPDX-License-Identifier: MIT */
/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef THREADBOX_COMMANDS_H
#define THREADBOX_COMMANDS_H

int cmd_commit(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_learn(int argc, char **argv);
int cmd_log(int argc, char **argv);
int cmd_preset(int argc, char **argv);
int cmd_ps(int argc, char **argv);
int cmd_run(int argc, char **argv);

#endif
