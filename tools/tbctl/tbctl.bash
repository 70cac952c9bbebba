# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for tbctl. It uses the bash-completion package where that is loaded.

_tbctl_flags() {
	case $1 in
	learn) echo --rules --output --merge --json --from-log --help ;;
	run)
		echo --promises --policy --read --write --execute --hide --connect --bind \
			--block --check-peers --tmp --explain \
			--on-violation --complain --after-read --name --no-baseline --timeout \
			--cpu-time --memory --processes --file-size --stats --transaction \
			--dry-run --check --hold --preset --ignore-missing --domain --http \
			--clear-env --env --close-fds --cwd --quiet --contain --private-tmp \
			--private-network --output-size --stack --events --answers --help
		;;
	commit) echo --dry-run --json --force --discard --help ;;
	ps) echo --json --help ;;
	log) echo --follow --json --help ;;
	doctor | preset) echo --help ;;
	esac
}

# Fails if the flag takes no value.
_tbctl_value_kind() {
	case $1 in
	-p | --promises) echo promise ;;
	--on-violation) echo verdict ;;
	--connect | --bind) echo address ;;
	--preset) echo preset ;;
	--block) echo blocked ;;
	-o | --output | --from-log | --policy | --read | --write | --execute | --hide) echo file ;;
	--merge | --after-read | --stats | --transaction | --check | --cwd) echo file ;;
	--name | --timeout | --cpu-time | --memory | --processes | --file-size) echo text ;;
	--domain | --http | --env | --output-size | --stack | --events | --answers) echo text ;;
	*) return 1 ;;
	esac
}

_tbctl_offer() {
	mapfile -t COMPREPLY < <(compgen "$@")
}

_tbctl_offer_files() {
	compopt -o filenames 2>/dev/null
	_tbctl_offer -f -- "$1"
}

_tbctl_offer_value() {
	local last=${2##*,}

	case $1 in
	promise) _tbctl_offer -P "${2%"$last"}" -W 'rpath wpath net unix proc threading id' -- "$last" ;;
	preset) _tbctl_offer -W workspace -- "$2" ;;
	blocked) _tbctl_offer -W private -- "$2" ;;
	verdict) _tbctl_offer -W 'kill deny' -- "$2" ;;
	file) _tbctl_offer_files "$2" ;;
	esac
}

# The command to run begins at word $1.
_tbctl_offer_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		_tbctl_offer -c -- "${COMP_WORDS[COMP_CWORD]}"
	else
		_tbctl_offer_files "${COMP_WORDS[COMP_CWORD]}"
	fi
}

_tbctl() {
	local current=${COMP_WORDS[COMP_CWORD]} subcommand=${COMP_WORDS[1]} i kind

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_tbctl_offer -W 'learn run preset commit ps log doctor --help --version' -- "$current"
		return
	fi
	if [[ $subcommand != run && $subcommand != learn ]]; then
		_tbctl_offer -W "$(_tbctl_flags "$subcommand")" -- "$current"
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if kind=$(_tbctl_value_kind "${COMP_WORDS[i]}"); then
			# Bash splits words at "=" and ":".
			[[ ${COMP_WORDS[++i]} == = ]] && ((i++))
			while [[ ${COMP_WORDS[i + 1]} == : ]]; do ((i += 2)); done
			if ((i >= COMP_CWORD)); then
				_tbctl_offer_value "$kind" "${current#=}"
				return
			fi
		elif [[ ${COMP_WORDS[i]} == -- ]]; then
			_tbctl_offer_command $((i + 1))
			return
		elif [[ ${COMP_WORDS[i]} != -* ]]; then
			_tbctl_offer_command "$i"
			return
		fi
	done
	if [[ $current == -* ]]; then
		_tbctl_offer -W "$(_tbctl_flags "$subcommand")" -- "$current"
	else
		_tbctl_offer_command "$COMP_CWORD"
	fi
}

complete -F _tbctl tbctl
