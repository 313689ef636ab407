/* SPDX-License-Identifier: MIT */
/*
 * ktally_rseq_add() adds to this CPU's row as a restartable sequence. It returns
 * false, having added nothing, if the thread was interrupted, has no registered
 * area (its cpu_id is then negative) or runs on a CPU past @cpus.
 *
 * The area has cpu_id at offset 4 and rseq_cs at 8, and rows are 1 << 11 bytes
 * apart. Each way out clears rseq_cs: were the code unloaded while that still
 * pointed into it, the kernel would kill the thread. The "?" puts a section in
 * the function's COMDAT group, for C++.
 */
#ifndef KTALLY_RSEQ_H
#define KTALLY_RSEQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "compiler.h"

KTALLY_BEGIN_DECLS

/* struct rseq_cs for the sequence from label 1 to 2, which aborts to 4. */
#define KTALLY_RSEQ_DESCRIPTOR			\
	".pushsection __rseq_cs, \"aw?\"\n\t"	\
	".balign 32\n"				\
	"3:	.long 0, 0\n\t"			\
	".quad 1f, 2f - 1f, 4f\n\t"		\
	".popsection\n\t"

#if defined(__x86_64__) && defined(__LP64__)

#define KTALLY_RSEQ_SIGNATURE 0x53053053

static inline bool ktally_rseq_add(void *first_row, uint32_t cpus, ptrdiff_t area, int64_t amount)
{
	__asm__ goto(KTALLY_RSEQ_DESCRIPTOR
		     "leaq 3b(%%rip), %%rax\n\t"
		     "movq %%rax, %%fs:8(%[area])\n"
		     "1:	movl %%fs:4(%[area]), %%eax\n\t"
		     "cmpl %[cpus], %%eax\n\t"
		     "jae 4f\n\t"
		     "shlq $11, %%rax\n\t"
		     "addq %[amount], (%[row], %%rax)\n"
		     "2:	movq $0, %%fs:8(%[area])\n\t"
		     ".pushsection __rseq_failure, \"ax?\"\n\t"
		     /* With these three bytes, the signature decodes as one ud1. */
		     ".byte 0x0f, 0xb9, 0x3d\n\t"
		     ".long 0x53053053\n"
		     "4:	movq $0, %%fs:8(%[area])\n\t"
		     "jmp %l[failed]\n\t"
		     ".popsection"
		     :
		     : [row] "r" (first_row), [cpus] "r" (cpus), [area] "r" (area),
		       [amount] "er" (amount)
		     : "rax", "cc"
		     : failed);
	return true;
failed:
	return false;
}

#elif defined(__aarch64__) && defined(__LP64__) && defined(__AARCH64EL__)

#define KTALLY_RSEQ_SIGNATURE 0xd428bc00

static inline bool ktally_rseq_add(void *first_row, uint32_t cpus, ptrdiff_t area, int64_t amount)
{
	char *rseq = (char *)__builtin_thread_pointer() + area;

	/* The abort path stays inline, as a conditional branch cannot reach another section. */
	__asm__ goto(KTALLY_RSEQ_DESCRIPTOR
		     "adrp x14, 3b\n\t"
		     "add x14, x14, :lo12:3b\n\t"
		     "str x14, [%[rseq], #8]\n"
		     "1:	ldr w14, [%[rseq], #4]\n\t"
		     "cmp w14, %w[cpus]\n\t"
		     "b.hs 4f\n\t"
		     "lsl x14, x14, #11\n\t"
		     "ldr x15, [%[row], x14]\n\t"
		     "add x15, x15, %[amount]\n\t"
		     "str x15, [%[row], x14]\n"
		     "2:	str xzr, [%[rseq], #8]\n\t"
		     "b 5f\n\t"
		     ".inst 0xd428bc00\n"
		     "4:	str xzr, [%[rseq], #8]\n\t"
		     "b %l[failed]\n"
		     "5:"
		     :
		     : [row] "r" (first_row), [cpus] "r" (cpus), [rseq] "r" (rseq),
		       [amount] "r" (amount)
		     : "x14", "x15", "cc"
		     : failed);
	return true;
failed:
	return false;
}

#else

static inline bool ktally_rseq_add(void *first_row, uint32_t cpus, ptrdiff_t area, int64_t amount)
{
	(void)first_row, (void)cpus, (void)area, (void)amount;
	return false;
}

#endif

KTALLY_END_DECLS

#endif /* KTALLY_RSEQ_H */
