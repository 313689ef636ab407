#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# On the host: builds for arm64, with the variables that Yocto and Buildroot pass.

. ./steps.sh

triplet=aarch64-linux-gnu

build() {
	exits 0 make -C "$checkout" -j"$(nproc)" OUT="$kit/cross" "$@"
}

is_for_arm64() {
	exits 0 readelf -h "$1"
	has out AArch64
}

test_library_installs_without_the_commands_needs() {
	export CC="$triplet-gcc -mcpu=cortex-a76 --sysroot=$sysroot" AR=$triplet-ar CFLAGS=-O0 \
		LDFLAGS=-Wl,-z,now
	build install-lib DESTDIR="$PWD/image" PREFIX=/usr LIBDIR=/usr/lib64 PROTOC_C=absent
	is_for_arm64 image/usr/lib64/libktally.so.1
	exits 0 readelf -d image/usr/lib64/libktally.so.1
	has out BIND_NOW
	has out 'soname: \[libktally\.so\.1\]'
}

test_command_and_pages_install() {
	set -- CC="$triplet-gcc --sysroot=$sysroot" AR=$triplet-ar CFLAGS=-O0 CPPFLAGS=-D_FILE_OFFSET_BITS=64 \
		LDFLAGS="-L$sysroot/usr/lib/$triplet"
	build "$@"
	build "$@" install DESTDIR="$PWD/image" PREFIX=/usr
	is_for_arm64 image/usr/bin/ktally
	has image/usr/share/man/man1/ktally-record.1 flight
	[ ! -e image/lib/modules ]
}

# Its kernel has the source in one folder and what was generated in another.
test_modules_build_as_in_yoctos_module_class() {
	release=${headers##*/linux-headers-}
	export ARCH=arm64 CROSS_COMPILE=$triplet-
	set -- KERNEL_SRC="${headers%-arm64}-common" O="$headers" KERNEL_VERSION="$release" \
		CC="$triplet-gcc -fuse-ld=bfd" LD=$triplet-ld.bfd CONFIG_DEBUG_INFO_BTF_MODULES=
	build "$@" KBUILD_EXTRA_SYMBOLS= modules
	build "$@" DEPMOD=echo MODLIB="$PWD/image/lib/modules/$release" modules_install
	has "$kit/cross/Module.symvers" ktally_counter_register
	same "$shipped_modules" "$(find image -type f -printf '%f\n' | cut -d. -f1 | sort | xargs)"
	prints "$release" sh -c "/sbin/modinfo -F vermagic image/lib/modules/*/updates/ktally.ko* | cut -d' ' -f1"
}

run_tests
