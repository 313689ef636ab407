#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# On the host: "make install" with DESTDIR.

. ./steps.sh

stage=$kit/stage
prefix=$stage/opt/kt
ktally=$prefix/bin/ktally

build() {
	exits 0 "$checkout/selftests/vm/build" "$kernel" DESTDIR="$stage" PREFIX=/opt/kt \
		LIBDIR=/opt/kt/lib64 "$@"
}

# Usage: completes 'WORD...' TYPED...
completes() {
	wanted=$1
	shift
	# shellcheck disable=SC2016 # bash expands these
	prints "$wanted" bash -c '. /usr/share/bash-completion/bash_completion; . "$0"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
		_ktally "$1"; echo "${COMPREPLY[*]}"' "$prefix/share/bash-completion/completions/ktally" \
		"$ktally" "$@"
}

test_install_rebuilds_nothing_and_leaves_the_system_alone() {
	for tool in depmod groupadd ldconfig udevadm getent; do
		ln -s /bin/false "$tool"
	done
	touch start
	PATH=$PWD:$PATH build install CFLAGS=-O0
	is_empty err
	find "$checkout/build/obj" "$checkout/build/kernel/$kernel" -type f -newer start >rebuilt
	is_empty rebuilt
	same "$shipped_modules" "$(find "$stage/lib/modules/$release" -name '*.ko*' -printf '%f\n' |
		cut -d. -f1 | sort | xargs)"
	has "$prefix/lib/systemd/system/ktally-metrics.service" '^ExecStart=/opt/kt/bin/ktally '
	exits 1 grep -rIF "$stage" "$stage"
}

test_programs_build_with_pkg_config() {
	export PKG_CONFIG_SYSROOT_DIR="$stage" PKG_CONFIG_LIBDIR="$prefix/lib64/pkgconfig"
	exits 0 "$ktally" --version
	has out "^ktally $(pkg-config --modversion ktally) "
	# shellcheck disable=SC2046 # lists
	{
		cc -o shared "$kit/count_frames.c" $(pkg-config --cflags --libs ktally)
		cc -static -o static "$kit/count_frames.c" $(pkg-config --static --cflags --libs ktally)
		cc -fsyntax-only $(pkg-config --cflags ktally) "$prefix"/include/ktally/[!r]*.h -include ktally.h
	}
	prints 'captured 100 frames' env LD_LIBRARY_PATH="$prefix/lib64" ./shared
	prints 'captured 100 frames' ./static
}

test_each_page_has_all_of_its_help() {
	commands=$("$ktally" help | sed -En '/^  (help|ktally) /d; s/^  ([a-z]+) .*/\1/p')
	[ "$commands" ]
	for command in $commands; do
		has "$prefix/share/man/man1/ktally.1" "^\.BR ktally.-$command "
		exits 0 env LC_ALL=C MANWIDTH=500 man --warnings -l "$prefix/share/man/man1/ktally-$command.1"
		is_empty err
		same "$("$ktally" help "$command" | sed 's/^Usage://' | tr -d ' \n')" \
			"$(sed '1,/^SYNOPSIS/d; /^DESCRIPTION/d; /^SEE ALSO/,$d' out | tr -d ' \n')"
	done
}

test_completion_follows_the_help() {
	completes 'record report reset' re
	completes doctor help doc
	completes '' kt
	completes '--period --per-job' record --per
	completes 'csv jsonl perfetto armnn-json' export -f ''
	completes 'device process' top --by ''
	completes '' record --period ''
	touch run.ktally
	completes run.ktally report --json ru
}

test_userspace_flags_stay_out_of_the_modules() {
	CC='gcc -DLEAK' build modules CFLAGS=-DLEAK CPPFLAGS=-DLEAK LDFLAGS=-Wl,--LEAK
	commands=$checkout/build/kernel/$kernel/kbuild
	has "$commands/module/.main.o.cmd" DMODULE
	exits 1 grep -rl --include='*.cmd' -e -DLEAK -e --LEAK "$commands"
}

test_folders_that_would_mislead_are_refused() {
	for setting in PREFIX=local LIBDIR=lib64 'DESTDIR=~/image'; do
		exits 2 make -n -C "$checkout" install-lib "$setting"
		has err "$setting (is not an absolute path|starts with ~)"
	done
}

test_a_checkout_in_the_place_of_the_dkms_tree_is_left_alone() {
	build install-dkms DKMSDIR=/src DESTDIR="$PWD"
	tree=$(echo src/ktally-*)
	cp "$checkout/Makefile" "$tree"
	echo mine >"$tree/Kbuild"
	for goal in install-dkms uninstall-dkms; do
		exits 2 make -C "$checkout" $goal DKMSDIR=/src DESTDIR="$PWD"
		has err 'is a checkout of yours'
		consists_of "$tree/Kbuild" mine
	done
	rm "$tree/Makefile"
	build uninstall-dkms DKMSDIR=/src DESTDIR="$PWD"
	[ ! -e "$tree" ] || fail 'what is no checkout stayed'
}

test_uninstall_leaves_nothing() {
	build install-dkms
	touch "$prefix/include/ktally/mine.h"
	build uninstall uninstall-dkms
	rm "$prefix/include/ktally/mine.h"
	build uninstall
	find "$stage" -mindepth 1 \( ! -type d -o -name '*ktally*' \) >left
	is_empty left
}

run_tests
