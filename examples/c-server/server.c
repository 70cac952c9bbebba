// SPDX-License-Identifier: MIT
/* Serves the working directory on loopback. The deliberate flaw: it lets ".." through. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <threadbox.h>
#include <unistd.h>

static struct threadbox_policy *handler;
static bool sandbox;

static void respond(int client, FILE *request)
{
	char line[1024], path[256];
	int file;

	if (!fgets(line, sizeof(line), request) || sscanf(line, "GET /%255s", path) != 1)
		return;
	/* Closing with headers unread would reset the connection. */
	while (fgets(line, sizeof(line), request) && strcmp(line, "\r\n"))
		;
	file = open(path, O_RDONLY);
	if (file < 0) {
		dprintf(client, "HTTP/1.0 %s\r\n\r\n",
			errno == EPERM ? "403 Forbidden" : "404 Not Found");
		return;
	}
	dprintf(client, "HTTP/1.0 200 OK\r\n\r\n");
	while (sendfile(client, file, NULL, 1 << 20) > 0)
		;
	close(file);
}

static void *serve(void *argument)
{
	int client = (intptr_t)argument;
	FILE *request = fdopen(client, "r");

	if (!request)
		err(1, "fdopen");
	if (sandbox && threadbox_policy_apply(handler) < 0)
		errx(1, "%s", threadbox_error());
	respond(client, request);
	fclose(request);
	return NULL;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	sandbox = argc < 2 || strcmp(argv[1], "--no-sandbox");
	signal(SIGPIPE, SIG_IGN);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) ||
	    listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		err(1, "cannot listen on loopback");

	if (sandbox) {
		handler = threadbox_policy_new("net", "Request handler");
		if (!handler || threadbox_policy_set(handler, "read", ".") < 0 ||
		    threadbox_policy_set(handler, "on_violation", "deny") < 0 ||
		    threadbox_policy_compile(handler) < 0 ||
		    threadbox_permissions("net threading", "Listener", false) < 0)
			errx(1, "%s", threadbox_error());
	}
	dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));

	for (;;) {
		intptr_t client = accept(listener, NULL, NULL);
		pthread_t thread;

		if (client < 0)
			err(1, "accept");
		errno = pthread_create(&thread, NULL, serve, (void *)client);
		if (errno)
			err(1, "cannot start a thread");
		pthread_detach(thread);
	}
}
