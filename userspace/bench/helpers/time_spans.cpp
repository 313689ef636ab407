// SPDX-License-Identifier: GPL-2.0
/*
 * Times a span beside two reads of the cycle counter, LTTng-UST and Arm NN, for native/span.sh.
 *
 * It runs the library's own code on any machine, with no module: this file answers for
 * /dev/ktally in open() and ioctl(), hands out plain memory as the thread's ring, and
 * empties it at the doorbell. So it times the thread's side alone, as it does for the peers.
 */
#include <cstring>
#include <string>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <armnn/BackendId.hpp>
#include <linux/ktally.h>

#include "bench.h"
#include "helpers/lttng_span.h"

/* These are exported, but their headers are not packaged. */
namespace armnn
{

class Event;

class Profiler
{
public:
	Profiler();
	~Profiler();
	void EnableProfiling(bool enable);
	void EndEvent(Event *event);

private:
	alignas(16) char members[1 << 12];
};

class ProfilerManager
{
public:
	static ProfilerManager &GetInstance();
	void RegisterProfiler(Profiler *profiler);
};

struct WallClockTimer {
	void *vtable;
	int64_t start, stop;
};

struct ScopedProfilingEvent {
	template <typename... Instruments>
	ScopedProfilingEvent(const BackendId &backend, const std::string &name, Instruments &&...);

	~ScopedProfilingEvent()
	{
		if (profiler && event)
			profiler->EndEvent(event);
	}

	Event *event;
	Profiler *profiler;
};

} // namespace armnn

namespace
{

constexpr int SPANS = 10000;
constexpr uint32_t NR_EVENTS = 16384;
constexpr uint32_t EVENTS_OFFSET = 4096;
constexpr uint32_t RING_SIZE = EVENTS_OFFSET + NR_EVENTS * sizeof(ktally_event);
constexpr unsigned int LAYERS = 256;

using Name = char[56];

uint32_t listening = true;
ktally_thread_head *ring;
Name layer_names[LAYERS];

int make_ring()
{
	const int fd = memfd_create("ring", 0);

	if (fd < 0 || ftruncate(fd, RING_SIZE))
		err(1, "cannot make a ring");
	ring = static_cast<ktally_thread_head *>(
		mmap(nullptr, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	return fd;
}

int answer(unsigned long request, void *argument)
{
	if (request == KTALLY_IOC_INFO) {
		auto *info = static_cast<ktally_info *>(argument);

		info->cookie = 1;
		info->abi_version = KTALLY_ABI_VERSION;
		info->slab_size = getpagesize();
	} else if (request == KTALLY_IOC_TRACE) {
		auto *trace = static_cast<ktally_trace *>(argument);

		trace->page_size = getpagesize();
		trace->ring_map_size = RING_SIZE;
		trace->events_offset = EVENTS_OFFSET;
		trace->nr_events = NR_EVENTS;
		trace->cycles = trace->req.flags & KTALLY_TRACE_CYCLES;
	} else if (request == KTALLY_IOC_DOORBELL) {
		ring->tail = ring->head;
	}
	return request == KTALLY_IOC_THREAD ? make_ring() : 0;
}

template <typename Span> double time_batch(Span span)
{
	const double start = now_ns();

	for (int i = 0; i < SPANS; i++)
		span(i);
	return (now_ns() - start) / SPANS;
}

inline void read_clock()
{
#if defined(__x86_64__)
	__asm__ volatile("rdtsc" : : : "rax", "rdx");
#elif defined(__aarch64__)
	__asm__ volatile("mrs x15, cntvct_el0" : : : "x15");
#else
	now_ns();
#endif
}

double time_cycle_reads()
{
	return time_batch([](int) {
		read_clock();
		read_clock();
	});
}

double time_literal()
{
	return time_batch([](int) { KTALLY_SPAN("CpuRef", "conv1"); });
}

double time_run_time_name()
{
	return time_batch([](int i) { KTALLY_SPAN("CpuRef", layer_names[i % LAYERS]); });
}

/* As when a name is formatted for each span, so that its address says nothing. */
double time_reused_buffer()
{
	char buffer[sizeof(Name)];

	return time_batch([&](int i) {
		memcpy(buffer, layer_names[i % LAYERS], sizeof(buffer));
		KTALLY_SPAN("CpuRef", buffer);
	});
}

double time_unheard()
{
	double ns;

	listening = false;
	ns = time_literal();
	listening = true;
	return ns;
}

/* The numbers count down, so a trace that ends with 0 was recording to the end. */
double time_lttng()
{
	static uint32_t left = SPANS * BATCHES;

	return time_batch([](int) { LTTNG_SPAN(--left); });
}

/* As ARMNN_SCOPED_PROFILING_EVENT() expands. A profiler keeps all events, so each batch has its own. */
double time_armnn()
{
	armnn::Profiler profiler;
	int recorded = 0;
	double ns;

	armnn::ProfilerManager::GetInstance().RegisterProfiler(&profiler);
	profiler.EnableProfiling(true);
	ns = time_batch([&](int) {
		const armnn::ScopedProfilingEvent span(armnn::Compute::CpuRef, "conv1",
						       armnn::WallClockTimer());

		recorded += !!span.event;
	});
	/* Or it would print its report. */
	profiler.EnableProfiling(false);
	if (recorded != SPANS)
		errx(1, "Arm NN recorded %d of %d spans", recorded, SPANS);
	return ns;
}

/* Names of 5 to 48 bytes, such as a model file has. */
void name_layers()
{
	const char *const scopes[] = { "", "backbone/", "model/feature_extractor/expanded_" };
	const char *const kinds[] = { "conv", "batch_norm", "relu6", "max_pool_2d", "add_" };

	for (unsigned int i = 0; i < LAYERS; i++)
		snprintf(layer_names[i], sizeof(Name), "%s%s%u", scopes[i % 3], kinds[i % 5], i);
}

} // namespace

extern "C" int open(const char *file, int oflag, ...)
{
	va_list arguments;
	mode_t mode;

	va_start(arguments, oflag);
	mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return openat(AT_FDCWD, strcmp(file, KTALLY_DEVICE) ? file : "/dev/zero", oflag, mode);
}

extern "C" int ioctl(int fd, unsigned long request, ...) noexcept
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (_IOC_TYPE(request) == _IOC_TYPE(KTALLY_IOC_INFO))
		return answer(request, argument);
	return syscall(SYS_ioctl, fd, request, argument);
}

int main()
{
	struct {
		const char *name;
		double (*time)();
		double ns[BATCHES];
	} methods[] = {
		{ "cycle_reads", time_cycle_reads, {} },
		{ "ktally", time_literal, {} },
		{ "ktally_run_time_name", time_run_time_name, {} },
		{ "ktally_reused_buffer", time_reused_buffer, {} },
		{ "ktally_unheard", time_unheard, {} },
		{ "lttng", time_lttng, {} },
		{ "armnn", time_armnn, {} },
	};

	name_layers();
	ktally_instant("bench", "connect");
	/* The library has mapped /dev/zero as the module's page, which says that nobody listens. */
	ktally_listening = &listening;
	ktally_instant("bench", "attach");
	if (!ring)
		errx(1, "the library did not take the ring");
	for (int batch = 0; batch < BATCHES; batch++)
		for (auto &method : methods)
			method.ns[batch] = method.time();
	if (ring->head != 1 + 3 * 2 * SPANS * BATCHES || ring->lost)
		errx(1, "the ring has the wrong number of events");

	for (auto &method : methods)
		print_result(median(method.ns), "ns", "span.%s", method.name);
	return 0;
}
