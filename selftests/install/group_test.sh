#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# In a chroot: when "make uninstall" deletes the group, and when it must not.

. ./steps.sh

run_make() {
	exits 0 make -C /srv/ktally "$@"
}

test_the_group_stays_for_another_install() {
	run_make install-udev
	run_make install-udev PREFIX=/usr
	usermod -aG ktally member
	run_make uninstall-udev
	[ ! -e /usr/local/lib/udev/rules.d/60-ktally.rules ]
	has /etc/group '^ktally:.*:member$'
	run_make uninstall-udev PREFIX=/usr
	lacks /etc/group ktally
}

test_a_users_primary_group_stays() {
	run_make install-udev
	useradd --gid ktally service
	run_make uninstall-udev
	has err 'The group ktally stays'
	has /etc/group '^ktally:'
	userdel service
}

test_the_device_does_not_pass_to_the_next_group() {
	run_make install-udev
	install -g ktally -m 660 /dev/null /dev/ktally
	run_make uninstall-udev
	lacks /etc/group ktally
	prints 'root 600' stat -c '%G %a' /dev/ktally
}

run_tests
