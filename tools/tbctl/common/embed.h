/* SPDX-License-Identifier: MIT */
/* Putting a text file into tbctl, which pip installs as one program with no files beside it. */
#ifndef THREADBOX_EMBED_H
#define THREADBOX_EMBED_H

/* Defines @name as the text of the file at @path, which starts at tools/tbctl. */
#define EMBED(name, path)                                                                     \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n"     \
		".incbin \"" path "\"\n.byte 0\n.popsection");                                \
	extern const char name[] __attribute__((visibility("hidden")))

#endif
