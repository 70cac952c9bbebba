// SPDX-License-Identifier: MIT
/* tbctl doctor: whether sandboxes work here, and what to do if not. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/compat_differences.h"
#include "cmd/flags.h"
#include "common/escape.h"
#include "common/output.h"

#define LSM_LIST "/sys/kernel/security/lsm"

static const char help[] =
	"usage: tbctl doctor\n"
	"Check that sandboxes work here, say how to cure what does not, and print the baseline.\n"
	"The exit status is 1 if they cannot work.\n"
	"\n"
	"  -h, --help  show this help\n";

enum outcome { PASSED, FAILED, UNKNOWN };

/* Prints the result of one check, and returns false if the check failed. */
__attribute__((format(printf, 3, 4)))
static bool report(enum outcome outcome, const char *subject, const char *format, ...)
{
	static const char *const labels[] = { "ok", "FAILED", "unknown" };
	static const enum colour colours[] = { GREEN, RED, YELLOW };
	va_list arguments;

	printf("%s%-8s%s%-12s", colour(stdout, colours[outcome]), labels[outcome],
	       colour(stdout, PLAIN), subject);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	return outcome != FAILED;
}

static bool check_kernel(int abi)
{
	struct utsname system = { 0 };

	uname(&system);
	if (abi > 0)
		return report(PASSED, "kernel", "Linux %s runs Threadbox", system.release);
	return report(FAILED, "kernel", "Linux %s does not run Threadbox: boot one built with "
		      "CONFIG_SECURITY_THREADBOX=y, and see to its lsm= list", system.release);
}

static bool check_lsm_list(int abi)
{
	FILE *file = fopen(LSM_LIST, "re");
	char list[512] = "";

	if (file) {
		if (!fgets(list, sizeof(list), file))
			*list = '\0';
		fclose(file);
	}
	list[strcspn(list, "\n")] = '\0';
	if (abi > 0 || strstr(list, "threadbox"))
		return report(PASSED, "lsm= list", "%s", *list ? list : "holds threadbox");
	if (!*list)
		return report(UNKNOWN, "lsm= list", "cannot read " LSM_LIST ": \"threadbox\" must "
			      "be in the lsm= boot parameter or, without one, in CONFIG_LSM");
	return report(FAILED, "lsm= list", "lacks threadbox: boot with lsm=%s,threadbox", list);
}

/* Only the module of the first release needs securityfs, which threadbox_backend() knows. */
static bool check_securityfs(int abi)
{
	if (abi >= THREADBOX_ABI_VERSION && !threadbox_backend())
		return report(FAILED, "securityfs", "%s", threadbox_error());
	if (!access(TB_SECURITYFS, F_OK))
		return report(PASSED, "securityfs", TB_SECURITYFS);
	if (!access(LSM_LIST, F_OK))
		return report(PASSED, "securityfs", "is mounted");
	return report(PASSED, "securityfs", "is not mounted, and the library does not need it");
}

static bool check_abi(int abi)
{
	if (abi <= 0)
		return report(UNKNOWN, "ABI", "tbctl needs version %d or later",
			      THREADBOX_ABI_VERSION);
	if (abi < THREADBOX_ABI_VERSION)
		return report(FAILED, "ABI", "version %d, and tbctl needs %d: build the kernel "
			      "with Threadbox %s", abi, THREADBOX_ABI_VERSION, threadbox_version());
	return report(PASSED, "ABI", "version %d", abi);
}

static bool check_lsm_backend(void)
{
	int abi = prctl(PR_THREADBOX, (unsigned long)THREADBOX_GET_ABI, 0UL, 0UL, 0UL);
	bool works = check_kernel(abi);

	works &= check_lsm_list(abi);
	works &= check_securityfs(abi);
	works &= check_abi(abi);
	return works;
}

static void show_compat_backend(void)
{
	report(PASSED, "backend", "compat: seccomp and Landlock, as this kernel lacks the module");
	printf("\n%sHow compat differs from the module%s:\n", colour(stdout, BOLD),
	       colour(stdout, PLAIN));
	for (size_t i = 0; i < COUNT_OF(compat_differences); i++)
		printf("  %-19s%s\n", compat_differences[i].subject, compat_differences[i].text);
	puts("\nTo get the module, boot a kernel built with CONFIG_SECURITY_THREADBOX=y, with\n"
	     "\"threadbox\" in its lsm= list. \"make kernel-deb\" builds one: see docs/kernel.md.");
}

static bool check_backend(void)
{
	enum tb_backend_kind backend = tb_backend_kind();

	if (backend == TB_COMPAT) {
		show_compat_backend();
		return true;
	}
	if (backend == TB_NO_BACKEND)
		report(FAILED, "backend", "%s", threadbox_error());
	return check_lsm_backend() && backend == TB_LSM;
}

static bool show_baseline(void)
{
	char *baseline = threadbox_baseline_describe();
	char *state;

	if (!baseline)
		return report(FAILED, "baseline", "%s", threadbox_error());
	printf("\n%sThe baseline%s, to which a language binding adds its runtime's files:\n",
	       colour(stdout, BOLD), colour(stdout, PLAIN));
	for (const char *line = strtok_r(baseline, "\n", &state); line;
	     line = strtok_r(NULL, "\n", &state)) {
		char *text = as_text(line);

		printf("  %s\n", text);
		free(text);
	}
	free(baseline);
	return true;
}

int cmd_doctor(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	static const struct syntax syntax = { ":h", options, help };
	bool works;

	next_flag(argc, argv, &syntax, NULL);
	expect_arguments(argc, argv, 0);
	works = check_backend();
	works &= show_baseline();
	printf("\n%s\n", works ? "Sandboxes work here." :
				 "Sandboxes cannot work here: cure the failures at the top.");
	return works ? 0 : 1;
}
