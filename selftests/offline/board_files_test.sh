#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# How ktally board reads a number from a file.

# shellcheck source=lib.sh
. ./lib.sh
# shellcheck source=board.sh
. ./board.sh

test_numbers_as_vendors_print_them() {
	put . bare=42 percent=45% 'rknpu=NPU load:  Core0: 12%, Core1:  0%, Core2: 7%,' \
		devfreq=45@800000000Hz hex=0x1F 'register=status: 000000ff' "pi=temp=-48.3'C" \
		octal=010 range=0-3 exponent=1.5e3 'sentence=It is 5. Or 6' 'padded=  .25 ' \
		'lines=header v2
busy 17
idle 83' rounded=2.46
	printf '7\r\n' >crlf
	printf 8 >unended
	lists 'f.bare 42
f.percent 45 %
f.core0 12
f.core1 0
f.core2 7
f.clock 800 MHz
f.hex 31
f.register 255
f.pi -48.3
f.octal 10
f.range 3
f.exponent 1500
f.sentence 5
f.padded 0.25
f.lines 83
f.rounded 2.5
f.crlf 7
f.unended 8' --no-scan --file f.bare=bare --file F.Percent=percent --units % \
		--file f.core0=rknpu --file f.core1=rknpu --nth 2 --file f.core2=rknpu --nth 3 \
		--file f.clock=devfreq --nth 2 --multiplier 1/1000000 --units MHz \
		--file f.hex=hex --file f.register=register --hex --file f.pi=pi \
		--file f.octal=octal --file f.range=range --nth 2 --file f.exponent=exponent \
		--file f.sentence=sentence --file f.padded=padded --file f.lines=lines --nth 2 \
		--file f.rounded=rounded --decimals 1 --file f.crlf=crlf --file f.unended=unended
}

test_files_without_a_reading_say_why() {
	put . words=offline two='1 2' large=18446744073709551616
	lists 'f.words -
f.two -
f.large -
f.endless -
f.folder -' --no-scan --file f.words=words --file f.two=two --nth 3 --file f.large=large \
		--file f.endless=/dev/zero --file f.folder=.
	consists_of err 'ktally: words gives no reading: it has no number
ktally: two gives no reading: it has too few numbers
ktally: large gives no reading: its number does not fit 64 bits
ktally: /dev/zero gives no reading: File too large
ktally: . gives no reading: Is a directory'
}

test_mistakes_are_explained() {
	put . one=1
	refuses 2 'not KEY=PATH' ktally board --file one
	refuses 2 'two or more parts' ktally board --file load=one
	refuses 2 'given twice' ktally board --file a.b=one --file a.b=one
	refuses 2 'after its --file' ktally board --nth 2 --file a.b=one
	refuses 1 'cannot read missing: No such file' ktally board --file a.b=missing
	refuses 1 'has no thermal' ktally board --sysfs .
}

run_tests
