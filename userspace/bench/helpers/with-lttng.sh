#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: with-lttng.sh COMMAND...
# Runs the command beside an LTTng session daemon. Both are in namespaces of their own, so they
# meet no other daemon or traced program, and the daemon ends with the command.

# shellcheck source=../bench.sh
. bench.sh

if (($$ != 1)); then
	options=(--mount --net --pid --kill-child)
	((EUID == 0)) || options+=(--map-root-user)
	exec unshare "${options[@]}" "$0" "$@"
fi
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
ip link set lo up
# While an emulated guest waits for its host's files, its clock leaps past any time limit.
export LTTNG_HOME=$PWD LTTNG_UST_REGISTER_TIMEOUT=-1 LTTNG_APP_SOCKET_TIMEOUT=-1
lttng-sessiond --daemonize --no-kernel --quiet
"$@"
