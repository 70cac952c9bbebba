// SPDX-License-Identifier: MIT
/* Prints what the library answers for a policy file. Usage: ask POLICY PROMISE OPERATION TARGET */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <threadbox_tool.h>

int main(int argc, char **argv)
{
	struct tb_use use = { 0 };
	struct threadbox_policy *policy;
	struct tb_answer answer;

	if (argc != 5)
		errx(2, "usage: ask POLICY PROMISE OPERATION TARGET");
	use.operation = argv[3];
	*(*argv[4] == '/' ? &use.path : &use.address) = argv[4];
	policy = threadbox_policy_load(argv[1]);
	if (!policy || tb_parse_promises(argv[2], &use.promise) < 0 ||
	    tb_policy_ask(policy, &use, &answer) < 0)
		errx(2, "%s", threadbox_error());
	if (answer.blocked_by)
		printf("blocked by %s\n", answer.blocked_by);
	if (answer.tmp_cures)
		puts("tmp = true");
	if (answer.allowed)
		puts("allowed");
	else if (answer.hidden_by)
		puts("hidden");
	else if (answer.rule)
		printf("%s = %s\n", answer.rule, answer.value);
	free(answer.value);
	return 0;
}
