# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # kernels.sh and cache.sh set the variables
# A Debian 12 that has never seen ktally, with what its user would install first.

# Usage: in_root FOLDER COMMAND...
# There is no /sys and no udev in there, so nothing can reach the host's kernel.
in_root() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount --pid --fork sh -ec 'mount -t proc proc "$1/proc"; exec chroot "$@"' - "$1" \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
		DEBIAN_FRONTEND=noninteractive "${@:2}"
}

# Usage: bootstrap_root RELEASE PACKAGE...
# The headers of another kernel wait in /srv/update.
bootstrap_root() {
	local release=$1 headers
	shift

	install_packages debootstrap
	select_archive bookworm "$host_architecture"
	quietly debootstrap --variant=minbase bookworm "$staging" "$(system_mirror Debian)"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$staging/usr/sbin/policy-rc.d"
	# The headers bring their kernel, whose modules depmod would read for minutes in a guest.
	printf '%s\n' force-unsafe-io path-exclude={,/usr}'/lib/modules/*/kernel/*' \
		>"$staging/etc/dpkg/dpkg.cfg.d/quick"

	download_with_dependencies "linux-headers-$release" "$@"
	mv "$downloads"/*.deb "$staging/srv"
	quietly in_root "$staging" INITRD=No sh -ec '
		apt-get install -y --no-install-recommends /srv/*.deb; rm /srv/*.deb; apt-get clean'

	headers=$(dependency "linux-headers-$host_architecture" linux-headers-)
	download "$headers" "$(dependency "$headers" linux-headers-)" \
		"$(dependency "$headers" linux-kbuild-)" "$(dependency "$headers" linux-compiler-)"
	install -D -m 644 -t "$staging/srv/update" "$downloads"/*.deb
}

# Usage: fetch_clean_root RELEASE
fetch_clean_root() {
	cached clean-root bootstrap_root "$1" dkms gcc git libc6-dev make openssl pkgconf \
		protobuf-c-compiler python3 systemd udev "${cli_packages[@]}"
}
