# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this
# The kernels that a guest can run, and the machines that run them.

# Name, suite, architecture, and the FLAVOUR of Debian's meta-packages
# linux-image-FLAVOUR and linux-headers-FLAVOUR.
kernel_table() {
	cat <<-END
		amd64-6.12  bookworm  amd64  6.12-amd64
		amd64-6.1   bookworm  amd64  amd64
		arm64       bookworm  arm64  6.12-arm64
	END
}

describe_architecture() {
	case $1 in
	amd64)
		triplet=x86_64-linux-gnu
		kbuild_arch=x86
		qemu_package="qemu-system-x86"
		qemu=(qemu-system-x86_64 -machine q35 -cpu max)
		# With a host thread per CPU, patching a static key can oops in int3.
		tcg_threads=single
		console=ttyS0
		;;
	arm64)
		triplet=aarch64-linux-gnu
		kbuild_arch=arm64
		qemu_package="qemu-system-arm"
		qemu=(qemu-system-aarch64 -machine "virt,gic-version=3" -cpu cortex-a76)
		tcg_threads=multi
		console=ttyAMA0
		;;
	esac
}

host_architecture=$(dpkg --print-architecture) || die "guests need a Debian host"

default_kernel() {
	kernel_table | awk -v host="$host_architecture" '$3 == host && !found++ { print $1 }'
}

# Describes the named kernel in variables. A guest of the host's architecture
# is "native", and shares the userspace that a plain make builds.
select_kernel() {
	read -r kernel suite architecture flavour < <(kernel_table | awk -v name="$1" '$1 == name') ||
		die "no kernel is named '$1'; there are: $(kernel_table | cut -d' ' -f1 | xargs)"
	describe_architecture "$architecture"

	module_out=build/kernel/$kernel
	if [[ $architecture == "$host_architecture" ]]; then
		native=true
		userspace_out=build
	else
		native=false
		userspace_out=build/$architecture
	fi
}
