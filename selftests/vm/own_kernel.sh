# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # kernels.sh and cache.sh set the variables
# Kernels that Debian does not ship, built from its source.

# Usage: build_kernel CONFIGURATION
build_kernel() {
	local source=$workshop/source out=$workshop/out
	local make=(make -s -C "$source" "O=$out" "ARCH=$kbuild_arch" "CROSS_COMPILE=$triplet-")

	unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS LDFLAGS
	install_packages bc bison flex gcc libc6-dev libelf-dev
	unpack_linux_source "$source"
	note "building the $kernel kernel, which takes up to 10 minutes"
	quietly "${make[@]}" tinyconfig
	echo "$1" >>"$out/.config"
	quietly "${make[@]}" olddefconfig
	! grep '^CONFIG_' <<<"$1" | grep -vxFf "$out/.config" || die "Kconfig dropped those options"
	"${make[@]}" -j"$(nproc)" "$kbuild_image" modules

	cp "$out/arch/$kbuild_arch/boot/$kbuild_image" "$staging/vmlinuz"
	# shellcheck disable=SC2016 # make expands this
	"${make[@]}" run-command \
		KBUILD_RUN_COMMAND='CC=$(HOSTCC) $(srctree)/scripts/package/install-extmod-build '"$staging/headers"
	cp "$out/.config" "$staging/headers"

	rm "$downloads"/*.deb
	select_archive bookworm "$architecture"
	download busybox-static
	unpack_downloads "$workshop/busybox"
	mkdir -p "$staging"/{modules,initramfs/modules}
	cp "$workshop/busybox/bin/busybox" "$staging/initramfs"
	: >"$staging/initramfs/modules/order"
}

fetch_own_kernel() {
	cached "kernel-$kernel" build_kernel \
		"$(grep -h CONFIG_ "$checkout"/selftests/vm/configs/{guest,"$kernel"}.config)"
}
