# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # kernels.sh and cache.sh set the variables
# Everything a guest needs from Debian: host tools, a kernel and a userland.

# shellcheck source=scripts/cache.sh
. "$checkout/scripts/cache.sh"

# What the ktally command links with.
cli_packages=(libjansson-dev libncurses-dev libprotobuf-c-dev)
# What tests may call in any guest, beyond Debian's essential packages.
guest_packages=(jq kmod linux-perf procps protobuf-compiler tmux "${cli_packages[@]}")
essential_packages=(base-passwd bash coreutils dash diffutils findutils grep gzip
	libc-bin mawk mount ncurses-base sed tar util-linux)
# What mounts the guest's root.
boot_modules=(virtio_pci 9pnet_virtio 9p overlay)

install_host_packages() {
	local packages=(cpio kmod libelf1 libssl3 make protobuf-c-compiler xz-utils "$qemu_package")

	if $native; then
		packages+=(gcc libc6-dev "${guest_packages[@]}")
		packages+=(g++ libarmnn-cpuref-backend22 libarmnn-dev)
	else
		packages+=("gcc-${triplet//_/-}" "libc6-dev-$architecture-cross")
	fi
	install_packages "${packages[@]}"
}

# Leaves vmlinuz, headers/, modules/ and the fixed part of the initramfs.
unpack_kernel() {
	local suite=$1 architecture=$2 flavour=$3
	local image headers kbuild common release module name
	shift 3

	select_archive "$suite" "$architecture"
	headers=$(dependency "linux-headers-$flavour" linux-headers-)
	image=$(dependency "linux-image-$flavour" linux-image-)
	common=$(dependency "$headers" linux-headers-)
	kbuild=$(dependency "$headers" linux-kbuild-)
	release=${headers#linux-headers-}
	[[ $image == "linux-image-$release" ]] || die "the mirror has $image but $headers"
	download "$image" "$headers" "$common" busybox-static
	$native || select_archive "$suite" "$host_architecture"
	download "$kbuild"
	unpack_downloads "$staging"

	cd "$staging" || return
	# Left alone, this would use the host's copy of the common headers.
	sed -i "s#/usr/src/#$entry/usr/src/#" "usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" headers
	ln -s "boot/vmlinuz-$release" vmlinuz
	ln -s usr/lib/modules modules

	/sbin/depmod -b . "$release"
	mkdir -p initramfs/modules
	cp bin/busybox initramfs/
	/sbin/modprobe -C /dev/null -d "$staging" -S "$release" --show-depends -a "$@" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			name=$(basename "$module" .xz)
			xz -dcf "$module" >"initramfs/modules/$name"
			echo "$name"
		done >initramfs/modules/order
}

# No maintainer script runs, so this does the little of their work that counts.
unpack_userland() {
	local suite=$1 architecture=$2
	shift 2

	select_archive "$suite" "$architecture"
	download_with_dependencies "$@"
	unpack_downloads "$staging"
	ln -s mawk "$staging/usr/bin/awk"
	cp "$staging/usr/share/base-passwd/passwd.master" "$staging/etc/passwd"
	cp "$staging/usr/share/base-passwd/group.master" "$staging/etc/group"
}

fetch_kernel() {
	cached "kernel-$kernel" unpack_kernel "$suite" "$architecture" "$flavour" "${boot_modules[@]}"
}

fetch_root() {
	if $native; then
		echo /
	else
		cached "userland-$architecture" unpack_userland bookworm "$architecture" \
			"${essential_packages[@]}" "${guest_packages[@]}"
	fi
}
