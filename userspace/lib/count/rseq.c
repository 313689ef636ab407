// SPDX-License-Identifier: MIT
/* Each thread's rseq area: libc's, or our own where libc knows nothing of rseq. */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/rseq.h>

#include <ktally/rseq.h>

#include "count.h"

#ifdef KTALLY_RSEQ_SIGNATURE

/*
 * An older glibc gets the area in static TLS, which the inline add can reach.
 * With other libcs that would make dlopen() fail, and the area is found by a call.
 */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 35
#define OWN_AREA_IS_STATIC true
#define OWN_AREA_MODEL __attribute__((tls_model("initial-exec")))
#else
#define OWN_AREA_IS_STATIC false
#define OWN_AREA_MODEL
#endif

/* The size that every kernel with rseq accepts. */
#define OWN_AREA_SIZE 32

static __thread struct rseq own_area OWN_AREA_MODEL = { .cpu_id = RSEQ_CPU_ID_UNINITIALIZED };
static pthread_key_t own_area_key;
static enum { NO_AREA, LIBC_AREA, OWN_AREA } source;

static char *thread_pointer(void)
{
#ifdef __x86_64__
	char *pointer;

	__asm__("movq %%fs:0, %0" : "=r" (pointer));
	return pointer;
#else
	return __builtin_thread_pointer();
#endif
}

/* A thread's TLS can be unmapped before the thread is gone, and the kernel would fault on it. */
static void unregister_own_area(void *area)
{
	syscall(SYS_rseq, area, OWN_AREA_SIZE, RSEQ_FLAG_UNREGISTER, KTALLY_RSEQ_SIGNATURE);
	own_area.cpu_id = RSEQ_CPU_ID_REGISTRATION_FAILED;
}

static void register_own_area(void)
{
	int saved_errno = errno;

	/* EBUSY means that a signal handler got here first. */
	if (pthread_setspecific(own_area_key, &own_area) ||
	    (syscall(SYS_rseq, &own_area, OWN_AREA_SIZE, 0, KTALLY_RSEQ_SIGNATURE) &&
	     errno != EBUSY))
		own_area.cpu_id = RSEQ_CPU_ID_REGISTRATION_FAILED;
	errno = saved_errno;
}

bool ktally_rseq_init(ptrdiff_t *offset)
{
	/* A libc that has rseq switched off is leaving it to some other library. */
	if (&__rseq_size) {
		source = __rseq_size ? LIBC_AREA : NO_AREA;
		*offset = __rseq_offset;
		return source == LIBC_AREA;
	}
	/* In a plug-in, dlclose() would free the area under the kernel. */
	if (!ktally_stays_loaded() || pthread_key_create(&own_area_key, unregister_own_area))
		return false;
	source = OWN_AREA;
	*offset = (char *)&own_area - thread_pointer();
	return OWN_AREA_IS_STATIC;
}

bool ktally_rseq_area(ptrdiff_t *offset)
{
	if (source == LIBC_AREA)
		*offset = __rseq_offset;
	if (source != OWN_AREA)
		return source == LIBC_AREA;

	if ((int)__atomic_load_n(&own_area.cpu_id, __ATOMIC_RELAXED) == RSEQ_CPU_ID_UNINITIALIZED)
		register_own_area();
	*offset = (char *)&own_area - thread_pointer();
	return (int)__atomic_load_n(&own_area.cpu_id, __ATOMIC_RELAXED) >= 0;
}

#else /* There is no sequence for this architecture. */

bool ktally_rseq_init(ptrdiff_t *offset)
{
	*offset = 0;
	return false;
}

bool ktally_rseq_area(ptrdiff_t *offset)
{
	return ktally_rseq_init(offset);
}

#endif
