/* SPDX-License-Identifier: MIT */
/* The policy files that come with tbctl. */
#ifndef THREADBOX_PRESETS_H
#define THREADBOX_PRESETS_H

/* Returns the text of the preset called @name, or dies with the names that there are. */
const char *preset_text(const char *name);
/* Warns if @directory, which a preset is to write, holds far more than one project. */
void warn_of_wide_workspace(const char *directory);

#endif
