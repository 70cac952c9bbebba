// SPDX-License-Identifier: MIT
/*
 * Turning a list of rules on system calls into a seccomp program. libseccomp's compiler is not
 * used: it cannot say which of two rules on one call comes first, and it takes a third of the time
 * that tbctl run needs to start.
 */

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdlib.h>

#include "common/error.h"
#include "compat/program.h"

/* x86-64 numbers the calls of its x32 programs from here. */
#define FIRST_FOREIGN_CALL 0x40000000
/* A tracer gives a call this number in order to skip it. */
#define SKIPPED_CALL UINT32_MAX
/* The search for a call's number ends in a list of at most this many. */
#define LEAF_CALLS 8

/* tb_architecture() refuses any other, and the big-endian forms of these. */
#if defined(__x86_64__)
#define NATIVE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE AUDIT_ARCH_AARCH64
#else
#define NATIVE AUDIT_ARCH_RISCV64
#endif

/* Until a rule's end is known, this stands for a jump to it. */
#define MISMATCH UINT8_MAX

struct writer {
	struct sock_filter *code;
	/* This goes on counting beyond BPF_MAXINSNS. */
	size_t length;
};

/* Returns the instruction's index. */
static size_t put(struct writer *out, uint16_t code, uint32_t value, uint8_t if_true,
		  uint8_t if_false)
{
	out->code[out->length % BPF_MAXINSNS] =
		(struct sock_filter) { code, if_true, if_false, value };
	return out->length++;
}

static void load(struct writer *out, size_t offset)
{
	put(out, BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

static void test(struct writer *out, uint16_t comparison, uint32_t value, uint8_t if_true,
		 uint8_t if_false)
{
	put(out, BPF_JMP | comparison | BPF_K, value, if_true, if_false);
}

static void answer(struct writer *out, uint32_t action)
{
	put(out, BPF_RET | BPF_K, action, 0, 0);
}

/* A test can skip only 255 instructions, so longer ways take this jump, which land() completes. */
static size_t jump(struct writer *out)
{
	return put(out, BPF_JMP | BPF_JA, 0, 0, 0);
}

static void land(struct writer *out, size_t from)
{
	out->code[from % BPF_MAXINSNS].k = out->length - from - 1;
}

static void match_half(struct writer *out, size_t offset, uint32_t mask, uint32_t value)
{
	if (!mask)
		return;
	load(out, offset);
	if (mask != UINT32_MAX)
		put(out, BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
	test(out, BPF_JEQ, value, 0, MISMATCH);
}

/* A program reads 32 bits at a time, so each argument has a low and a high half. */
static void write_condition(struct writer *out, const struct tb_condition *condition)
{
	size_t low = offsetof(struct seccomp_data, args) + condition->argument * sizeof(uint64_t);
	size_t high = low + sizeof(uint32_t);
	bool is_masked = condition->comparison == TB_MASKED_EQ;
	uint64_t mask = is_masked ? condition->datum_a : UINT64_MAX;
	uint64_t value = is_masked ? condition->datum_b : condition->datum_a;

	if (is_masked || condition->comparison == TB_EQ) {
		match_half(out, low, mask, value);
		match_half(out, high, mask >> 32, value >> 32);
		return;
	}
	load(out, high);
	if (condition->comparison == TB_NE) {
		test(out, BPF_JEQ, value >> 32, 0, 2);
		load(out, low);
		test(out, BPF_JEQ, value, MISMATCH, 0);
	} else {
		test(out, BPF_JGT, value >> 32, 3, 0);
		test(out, BPF_JEQ, value >> 32, 0, MISMATCH);
		load(out, low);
		test(out, BPF_JGE, value, 0, MISMATCH);
	}
}

static void write_rule(struct writer *out, const struct tb_call_rule *rule)
{
	size_t start = out->length;

	for (size_t i = 0; i < TB_CONDITIONS_MAX && rule->conditions[i].comparison; i++)
		write_condition(out, &rule->conditions[i]);
	answer(out, rule->action);
	for (size_t i = start; i < out->length; i++) {
		struct sock_filter *instruction = &out->code[i % BPF_MAXINSNS];

		if (instruction->jt == MISMATCH)
			instruction->jt = out->length - i - 1;
		if (instruction->jf == MISMATCH)
			instruction->jf = out->length - i - 1;
	}
}

/* Writes the rules from @first up to @end, which are all on one call. */
static void write_call(struct writer *out, const struct tb_call_rule *first,
		       const struct tb_call_rule *end)
{
	size_t skip;

	test(out, BPF_JEQ, first->call, 1, 0);
	skip = jump(out);
	for (const struct tb_call_rule *rule = first; rule < end; rule++)
		write_rule(out, rule);
	answer(out, SECCOMP_RET_ALLOW);
	land(out, skip);
}

static bool is_plain(const struct tb_call_rule *rule)
{
	return !rule->conditions[0].comparison;
}

/* Neighbours that always get the same action share one answer, as loading costs by the length. */
static void write_leaf(struct writer *out, const struct tb_call_rule *const *starts, size_t count)
{
	for (size_t i = 0, end; i < count; i = end) {
		const struct tb_call_rule *first = starts[i];

		end = i + 1;
		if (!is_plain(first)) {
			write_call(out, first, starts[end]);
			continue;
		}
		while (end < count && is_plain(starts[end]) && starts[end]->action == first->action)
			end++;
		for (size_t j = i; j < end; j++)
			test(out, BPF_JEQ, starts[j]->call, end - j - 1, j + 1 == end);
		answer(out, first->action);
	}
	answer(out, SECCOMP_RET_ALLOW);
}

/*
 * Writes a binary search among @count calls, whose rules begin at @starts. The kernel runs a new
 * filter once for every call, so a list would be slow to load.
 */
static void write_search(struct writer *out, const struct tb_call_rule *const *starts, size_t count)
{
	size_t half = count / 2, upper;

	if (count <= LEAF_CALLS) {
		write_leaf(out, starts, count);
		return;
	}
	test(out, BPF_JGE, starts[half]->call, 0, 1);
	upper = jump(out);
	write_search(out, starts, half);
	land(out, upper);
	write_search(out, starts + half, count - half);
}

static void write_start(struct writer *out, uint32_t foreign)
{
	load(out, offsetof(struct seccomp_data, arch));
	test(out, BPF_JEQ, NATIVE, 0, 4);
	load(out, offsetof(struct seccomp_data, nr));
	test(out, BPF_JGE, TB_FIRST_UNKNOWN_CALL, 0, 4);
	test(out, BPF_JEQ, SKIPPED_CALL, 3, 0);
	test(out, BPF_JGE, FIRST_FOREIGN_CALL, 0, 1);
	answer(out, foreign);
	answer(out, SECCOMP_RET_ERRNO | ENOSYS);
}

/* Unlike qsort(), this keeps the rules on one call in their order. */
static void sort_by_call(const struct tb_call_rule *rules, size_t count,
			 struct tb_call_rule *sorted)
{
	size_t places[TB_FIRST_UNKNOWN_CALL + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[rules[i].call + 1]++;
	for (size_t call = 1; call < TB_FIRST_UNKNOWN_CALL; call++)
		places[call] += places[call - 1];
	for (size_t i = 0; i < count; i++)
		sorted[places[rules[i].call]++] = rules[i];
}

int tb_make_program(const struct tb_call_rule *rules, size_t count, uint32_t foreign,
		    struct sock_fprog *program)
{
	struct writer out = { .code = malloc(BPF_MAXINSNS * sizeof(*out.code)) };
	struct tb_call_rule *sorted = calloc(count + 1, sizeof(*sorted));
	const struct tb_call_rule *starts[TB_FIRST_UNKNOWN_CALL + 1];
	size_t calls = 0;

	if (out.code && sorted) {
		sort_by_call(rules, count, sorted);
		for (size_t i = 0; i < count; i++)
			if (!i || sorted[i].call != sorted[i - 1].call)
				starts[calls++] = &sorted[i];
		starts[calls] = &sorted[count];
		write_start(&out, foreign);
		write_search(&out, starts, calls);
	}
	free(sorted);
	if (!out.length || out.length > BPF_MAXINSNS) {
		free(out.code);
		return tb_fail_no_memory();
	}
	*program = (struct sock_fprog) { out.length, out.code };
	return 0;
}
