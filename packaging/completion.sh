# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for ktally. Commands, options and their values are read from its help.

# Usage: _ktally_offer WORDS
# Not compgen, which would expand its words, and keys come from other users.
_ktally_offer() {
	local word

	while read -r word _; do
		[[ ! $word || $word != "$cur"* ]] || COMPREPLY+=("$word")
	done <<<"$1"
}

_ktally_keys() {
	_ktally_offer "$("$ktally" list 2>/dev/null | sed 1d)"
}

# Usage: _ktally_value OPTION
# Prints what stands for the option's value in the help, and fails if it takes none.
_ktally_value() {
	local row=$'\n'" +(-., )?$1(, --[-a-z]+)? ([A-Z=]+) "

	[[ $1 =~ ^-[-a-z]+$ && $help =~ $row ]] && echo "${BASH_REMATCH[3]}"
}

# Usage: _ktally_choices OPTION
# The help gives each choice a line that starts with "choice: ".
_ktally_choices() {
	_ktally_offer "$(sed -En -e "/^  (    )?-/{h;s/^ +(-., )?[^ ]+ [^ ]+//;};G" \
		-e "s/^ +([-a-z]+): .*\n +(-., )?$1[ ,].*/\1/p" <<<"$help")"
}

_ktally() {
	local cur prev words cword split ktally=$1 help usage value i

	_init_completion -s || return
	__expand_tilde_by_ref ktally
	if ((cword == 1)) || [[ $cword == 2 && $prev == help ]]; then
		_ktally_offer "$("$ktally" help | sed -En '/^ +ktally /d; s/^  //p')"
		((cword > 1)) || _ktally_offer --version
		return
	fi
	help=$("$ktally" help "${words[1]}" 2>/dev/null) || return
	usage=${help%%$'\n'*}

	# COMP_WORDS, which has --option=value in three words, is what _command_offset counts in.
	if [[ $usage == *'[-- '* ]]; then
		for ((i = 2; i < COMP_CWORD; i++)); do
			[[ ${COMP_WORDS[i]} == -- ]] || continue
			_command_offset $((i + 1))
			return
		done
	fi

	if value=$(_ktally_value "$prev"); then
		case $value in
		FILE | OUT) _filedir ;;
		FOLDER) _filedir -d ;;
		PATTERN) _ktally_keys ;;
		PID) _pids ;;
		*) _ktally_choices "$prev" ;;
		esac
	elif $split; then
		return
	elif [[ $cur == -* ]]; then
		_ktally_offer "$(sed -En 's/^  (    |-., )?--/--/p' <<<"$help")"$'\n--help'
	elif [[ $usage == *KEY* ]]; then
		_ktally_keys
	elif [[ $usage == *FILE ]]; then
		_filedir
	fi
}

complete -F _ktally ktally
