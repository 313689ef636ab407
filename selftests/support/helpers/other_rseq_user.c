// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: other_rseq_user [refused]
 * Adds 20,000 to test.hits on two threads. Each first registers an rseq area, as another
 * library would, and must still own it afterwards. With an argument, that must be refused.
 */
#include <err.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/rseq.h>

#include <ktally.h>

#define AREA_SIZE	32
#define SIGNATURE	0x12345678

static bool refused;

static void call_rseq(struct rseq *area, int flags)
{
	if ((syscall(SYS_rseq, area, AREA_SIZE, flags, SIGNATURE) != 0) != refused)
		err(1, "rseq() with the flags %d", flags);
}

static void *count(void *unused)
{
	struct rseq area = { .cpu_id = RSEQ_CPU_ID_UNINITIALIZED };
	struct ktally_counter *hits;

	call_rseq(&area, 0);
	hits = ktally_counter_register(&(struct ktally_counter_info){ "test", "hits" });
	for (int i = 0; i < 10000; i++)
		ktally_inc(hits);
	call_rseq(&area, RSEQ_FLAG_UNREGISTER);
	return unused;
}

int main(int argc, char **argv __attribute__((unused)))
{
	pthread_t thread;

	refused = argc > 1;
	if (pthread_create(&thread, NULL, count, NULL))
		errx(1, "no thread");
	count(NULL);
	return pthread_join(thread, NULL);
}
