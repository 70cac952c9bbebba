// SPDX-License-Identifier: MIT
/* A 32-bit program that opens an encrypted file, and then asks for that file's key itself. */
#include <fcntl.h>
#include <linux/keyctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void report(const char *call, long result)
{
	printf("%s %s\n", call, result < 0 ? "failed" : "worked");
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fprintf(stderr, "usage: keys_32 FILE KEY_NAME KEY_ID\n");
		return 2;
	}
	report("open", open(argv[1], O_RDONLY));
	report("request_key", syscall(SYS_request_key, "logon", argv[2], NULL, 0));
	report("keyctl", syscall(SYS_keyctl, KEYCTL_INVALIDATE, atol(argv[3])));
	return 0;
}
