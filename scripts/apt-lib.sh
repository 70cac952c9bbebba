# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# An apt with sources and lists of its own, so that the system's stay as they are.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

private_apt() {
	apt-get -q -o Dir::Etc::SourceList="$APT_WORK/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$APT_WORK/lists" -o Dir::Cache="$APT_WORK/cache" \
		-o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@" >&2
}

# start_private_apt SUITE [OPTION...]: fetches the suite's lists from the system's Debian mirror.
# They go into the directory APT_WORK, which is removed when the script ends.
start_private_apt() {
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror

	need_packages debian-archive-keyring
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ -n $mirror ]] || die "apt knows no Debian mirror: run apt-get update"
	APT_WORK=$(mktemp -d "$CACHE/download.XXXXXX")
	trap 'rm -rf "$APT_WORK"' EXIT
	mkdir -p "$APT_WORK"/{lists,cache/archives}/partial
	echo "deb [signed-by=$keyring] $mirror $1 main" >"$APT_WORK/sources.list"
	private_apt "${@:2}" --error-on=any update ||
		die "could not fetch or verify $1: check the mirror, and upgrade debian-archive-keyring"
}
