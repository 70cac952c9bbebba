// SPDX-License-Identifier: GPL-2.0-only
/* A verdict is about the object that is opened, however its name changes meanwhile. */
#include "common.h"
#include "rules.h"

static void swap_links(void)
{
	must(renameat2(AT_FDCWD, "rw/link", AT_FDCWD, "rw/to_out", RENAME_EXCHANGE));
}

static char contested[sizeof("rw/link")] = "rw/link";

static void *swap_for_ever(void *unused)
{
	for (;;) {
		swap_links();
		__atomic_store_n(&contested[1], contested[1] == 'w' ? 'x' : 'w', __ATOMIC_RELAXED);
		swap_links();
		swap_links();
	}
	return NULL;
}

/* One thread changes both the string and the symlink, while another opens them. */
TEST(racing_thread_gains_nothing)
{
	int opened = 0, refused = 0;
	ino_t granted;

	enter_empty_directory();
	must(mkdir("rw", 0755));
	must(mkdir("rx", 0755));
	make_file("rw/file");
	make_file("rx/link");
	must(symlink("../rx/link", "rw/to_out"));
	must(symlink("file", "rw/link"));
	granted = status_of("rw/file").st_ino;
	must(-write_text(LOG_BURST, "1"));
	start_thread(swap_for_ever, NULL);
	may_read("rw");
	confine_by_rules(DENY);
	while (opened < 1000 || refused < 1000) {
		int fd = open(contested, O_RDONLY);
		struct stat status;

		if (fd < 0) {
			refused += errno == EPERM;
			continue;
		}
		must(fstat(fd, &status));
		ASSERT_EQ(granted, status.st_ino);
		opened++;
		close(fd);
	}
}

TEST_HARNESS_MAIN
