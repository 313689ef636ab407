// SPDX-License-Identifier: GPL-2.0
/*
 * Times ktally_inc() beside its peers, on one thread and on two pinned threads
 * that share one counter. Each peer is called as its own users call it. The
 * limit is a bare restartable add, which has no fallback and leaves rseq_cs
 * set. ktally runs the same instructions with the module and without.
 */
#include <atomic>
#include <thread>
#include <vector>

#include <pthread.h>
#include <sys/rseq.h>
#include <sys/stat.h>

#include <armnn/IRuntime.hpp>
#include <pcp/pmapi.h>
#include <pcp/mmv_stats.h>
#include <sde_lib.h>

#include "bench.h"

/* These are exported, but their headers are not packaged. */
extern "C" int sde_ti_name_to_code(const char *name, uint32_t *code);
extern "C" int sde_ti_read_counter(uint32_t code, long long *value);

namespace armnn::profiling
{

class IReportStructure;

class ProfilingService
{
public:
	ProfilingService(Optional<IReportStructure &> reporter);
	void ResetExternalProfilingOptions(
		const IRuntime::CreationOptions::ExternalProfilingOptions &options, bool reset);
	void Initialize();
	uint32_t IncrementCounterValue(uint16_t uid);
	uint32_t GetAbsoluteCounterValue(uint16_t uid) const;

private:
	alignas(64) char members[1 << 16];
};

} // namespace armnn::profiling

namespace
{

constexpr int UPDATES = 100000;
constexpr int MAX_THREADS = 2;

struct Ktally {
	void inc() const { ktally_inc(counter); }
	long long total() const { return ktally_read(counter); }

	ktally_counter *counter = bench_counter("Adds", 1);
};

#ifdef KTALLY_RSEQ_SIGNATURE
struct BareRseq {
	void inc() const
	{
again:
#ifdef __x86_64__
		__asm__ goto(KTALLY_RSEQ_DESCRIPTOR
			     "leaq 3b(%%rip), %%rax\n\t"
			     "movq %%rax, %%fs:8(%[area])\n"
			     "1:	movl %%fs:4(%[area]), %%eax\n\t"
			     "shlq $7, %%rax\n\t"
			     "addq $1, (%[rows], %%rax)\n"
			     "2:	.pushsection __rseq_failure, \"ax?\"\n\t"
			     ".long %c[signature]\n"
			     "4:	jmp %l[again]\n\t"
			     ".popsection"
			     :
			     : [rows] "r" (rows), [area] "r" (area),
			       [signature] "i" (KTALLY_RSEQ_SIGNATURE)
			     : "rax", "cc"
			     : again);
#else
		__asm__ goto(KTALLY_RSEQ_DESCRIPTOR
			     "adrp x14, 3b\n\t"
			     "add x14, x14, :lo12:3b\n\t"
			     "str x14, [%[rseq], #8]\n"
			     "1:	ldr w14, [%[rseq], #4]\n\t"
			     "lsl x14, x14, #7\n\t"
			     "ldr x15, [%[rows], x14]\n\t"
			     "add x15, x15, #1\n\t"
			     "str x15, [%[rows], x14]\n"
			     "2:	.pushsection __rseq_failure, \"ax?\"\n\t"
			     ".inst %c[signature]\n"
			     "4:	b %l[again]\n\t"
			     ".popsection"
			     :
			     : [rows] "r" (rows), [rseq] "r" ((char *)__builtin_thread_pointer() + area),
			       [signature] "i" (KTALLY_RSEQ_SIGNATURE)
			     : "x14", "x15"
			     : again);
#endif
	}

	long long total() const
	{
		long long sum = 0;

		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			sum += rows[cpu].value;
		return sum;
	}

	struct alignas(128) Row {
		long long value;
	} *rows = new Row[CPU_SETSIZE]();
	ptrdiff_t area = __rseq_offset;
};
#endif

struct Atomic {
	void inc() const { cell->value.fetch_add(1, std::memory_order_relaxed); }
	long long total() const { return cell->value; }

	struct alignas(128) Cell {
		std::atomic_llong value;
	} *cell = new Cell();
};

struct Mmv {
	Mmv()
	{
		mmv_registry_t *registry = mmv_stats_registry("bench", 1, MMV_FLAG_PROCESS);

		if (setenv("PCP_TMP_DIR", ".", 1) || mkdir("mmv", 0700) || !registry ||
		    mmv_stats_add_metric(registry, "adds", 1, MMV_TYPE_U64, MMV_SEM_COUNTER, {}, 0,
					 "", "") < 0 ||
		    !(file = mmv_stats_start(registry)) ||
		    !(value = mmv_lookup_value_desc(file, "adds", nullptr)))
			err(1, "cannot make an MMV counter");
	}

	void inc() const { mmv_inc(file, value); }
	long long total() const { return value->ull; }

	void *file;
	pmAtomValue *value;
};

struct Sde {
	Sde()
	{
		if (papi_sde_create_counter(papi_sde_init("bench"), "adds", PAPI_SDE_DELTA, &counter) ||
		    sde_ti_name_to_code("bench::adds", &code))
			errx(1, "cannot make an SDE counter");
	}

	void inc() const { papi_sde_inc_counter(counter, 1); }

	long long total() const
	{
		long long value;

		return sde_ti_read_counter(code, &value) ? -1 : value;
	}

	void *counter;
	uint32_t code;
};

/* The service has counters but no connection, so it opens no socket and starts no thread. */
struct ArmNN {
	static constexpr uint16_t INFERENCES_RUN = 4;

	ArmNN()
	{
		armnn::IRuntime::CreationOptions::ExternalProfilingOptions options;

		options.m_EnableProfiling = true;
		service->ResetExternalProfilingOptions(options, false);
		service->Initialize();
	}

	void inc() const { service->IncrementCounterValue(INFERENCES_RUN); }
	long long total() const { return service->GetAbsoluteCounterValue(INFERENCES_RUN); }

	armnn::profiling::ProfilingService *service =
		new armnn::profiling::ProfilingService(armnn::EmptyOptional());
};

struct Method {
	const char *name;
	void (*batch)();
	long long (*total)();
	bool thread_safe;
	double ns[MAX_THREADS][BATCHES];
};

template <typename Counter> Method method(const char *name, bool thread_safe = true)
{
	static const Counter shared;
	const auto batch = [] {
		const Counter counter = shared;

		for (int i = 0; i < UPDATES; i++)
			counter.inc();
	};

	return { name, batch, [] { return shared.total(); }, thread_safe, {} };
}

void work(std::vector<Method> *methods, pthread_barrier_t *start_together, int thread, int cpu)
{
	stay_on_cpu(cpu);
	for (int batch = 0; batch < BATCHES; batch++) {
		for (Method &each : *methods) {
			pthread_barrier_wait(start_together);

			const double start = now_ns();

			each.batch();
			each.ns[thread][batch] = (now_ns() - start) / UPDATES;
		}
	}
}

double median_of_threads(const Method &timed, int threads)
{
	double means[BATCHES] = {};

	for (int batch = 0; batch < BATCHES; batch++)
		for (int thread = 0; thread < threads; thread++)
			means[batch] += timed.ns[thread][batch] / threads;
	return median(means);
}

void run(std::vector<Method> &methods, const cpu_set_t &allowed, int threads)
{
	/* The counters keep what the run with one thread added. */
	const long long expected = threads * (threads + 1LL) / 2 * BATCHES * UPDATES;
	std::vector<std::thread> workers;
	pthread_barrier_t start_together;

	pthread_barrier_init(&start_together, nullptr, threads);
	for (int cpu = 0, thread = 0; thread < threads; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			workers.emplace_back(work, &methods, &start_together, thread++, cpu);
	for (std::thread &worker : workers)
		worker.join();
	pthread_barrier_destroy(&start_together);

	for (const Method &each : methods) {
		if (threads > 1 && !each.thread_safe)
			continue;
		if (each.total() != expected)
			errx(1, "%s counted %lld, not %lld", each.name, each.total(), expected);
		print_result(median_of_threads(each, threads), "ns", "add.%s.%s",
			     threads == 1 ? "one_thread" : "two_threads", each.name);
	}
}

} // namespace

int main()
{
	/* MMV loses updates when threads share a counter, so it has no figure for that. */
	std::vector<Method> methods = {
		method<Ktally>("ktally"), method<Atomic>("atomic"), method<Mmv>("mmv", false),
		method<Sde>("sde"), method<ArmNN>("armnn"),
	};
	cpu_set_t allowed;

#ifdef KTALLY_RSEQ_SIGNATURE
	if (__rseq_size)
		methods.push_back(method<BareRseq>("bare_rseq"));
#endif
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot list the CPUs");
	for (int threads = 1; threads <= MAX_THREADS && threads <= CPU_COUNT(&allowed); threads++)
		run(methods, allowed, threads);
	return 0;
}
