// SPDX-License-Identifier: MIT
/* tbctl commit: finishing, listing or dropping the changes that a transaction left held. */

#include <stdlib.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "common/output.h"
#include "transaction/store.h"

static const char help[] =
	"usage: tbctl commit [FLAG...] DIRECTORY\n"
	"\n"
	"Finishes a commit to DIRECTORY that was cut short, or applies changes that were held.\n"
	"\n"
	"  --dry-run   list what is left to do, and change nothing\n"
	"  --json      list it as JSON, with the conflicts marked, and change nothing\n"
	"  --force     overwrite files that changed outside the transaction\n"
	"  --discard   drop the changes; if some are applied already, this needs --force\n"
	"  -h, --help  show this help\n"
	"\n"
	"The exit status is 0 on success or if nothing is held, 1 for a conflict or a command\n"
	"that never finished, and 125 if tbctl fails.\n";

struct request {
	bool lists, json, force, drop;
};

static int discard(const struct transaction *transaction, bool force)
{
	bool begun = store_state(transaction) == STORE_COMMITTING;

	if (begun && !force)
		die("the commit to %s has begun: finish it, or add --force to leave it half done",
		    transaction->directory);
	if (run_as_owner(changes_abandon, transaction))
		return EXIT_TBCTL_FAILED;
	say("discarded the changes %s %s", begun ? "not yet applied to" : "to",
	    transaction->directory);
	return EXIT_SUCCESS;
}

static int handle_store(const struct transaction *transaction, struct request request)
{
	enum store_state state = store_state(transaction);

	if (request.json && state != STORE_HELD && state != STORE_COMMITTING)
		print_json_without_changes(transaction);
	if (state == STORE_DEBRIS && !request.lists && run_as_owner(store_remove, transaction))
		return EXIT_TBCTL_FAILED;
	if (state == STORE_NONE || state == STORE_DEBRIS) {
		say("no changes are held for %s", transaction->directory);
		return EXIT_SUCCESS;
	}
	if (request.drop)
		return discard(transaction, request.force);
	if (state == STORE_RUNNING) {
		say("the run was cut short before it succeeded, so %s is unchanged: run it again, "
		    "or free %s with --discard", transaction->directory, transaction->store);
		return EXIT_FAILURE;
	}
	if (request.lists)
		return run_as_owner(request.json ? changes_list_json : changes_list, transaction);
	return commit_and_advise(transaction, request.force);
}

int cmd_commit(int argc, char **argv)
{
	enum { DRY_RUN = 256, JSON, FORCE, DISCARD };
	static const struct option flags[] = {
		{ "dry-run", no_argument, NULL, DRY_RUN },
		{ "json", no_argument, NULL, JSON },
		{ "force", no_argument, NULL, FORCE },
		{ "discard", no_argument, NULL, DISCARD },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct syntax syntax = { ":h", flags, help };
	/* This is static because the transaction and its lock last until tbctl exits. */
	static struct transaction *transaction;
	struct request request = { 0 };
	int flag;

	while ((flag = next_flag(argc, argv, &syntax, NULL)) != -1) {
		request.lists |= flag == DRY_RUN || flag == JSON;
		request.json |= flag == JSON;
		request.force |= flag == FORCE;
		request.drop |= flag == DISCARD;
	}
	if (argc - optind != 1)
		die("name one directory: see tbctl commit --help");
	if (request.lists && request.drop)
		die("%s and --discard do not go together: list first, then discard",
		    request.json ? "--json" : "--dry-run");
	transaction = store_find(argv[optind]);
	return handle_store(transaction, request);
}
