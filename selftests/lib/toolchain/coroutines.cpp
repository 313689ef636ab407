// SPDX-License-Identifier: GPL-2.0
/*
 * Eight threads each start a coroutine and exit. The main thread finishes the coroutines 100 ms
 * later, while a new thread, which may have an old one's memory, is in a span of its own.
 */
#include <chrono>
#include <coroutine>
#include <future>
#include <string>
#include <thread>

#include <ktally.h>

namespace
{

constexpr int NR_REQUESTS = 8;

struct Request {
	struct promise_type {
		Request get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}

		std::suspend_never initial_suspend()
		{
			return {};
		}

		std::suspend_never final_suspend() noexcept
		{
			return {};
		}

		void return_void()
		{
		}

		void unhandled_exception()
		{
		}
	};

	std::coroutine_handle<> rest;
};

Request serve()
{
	KTALLY_SPAN("server", "request");

	for (int i = 0; i < 100; i++) {
		const std::string name = "step " + std::to_string(i);

		KTALLY_SPAN("server", name.c_str());
	}
	co_await std::suspend_always();
}

void nap()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

void stand_by(std::promise<void> started, std::future<void> finished)
{
	KTALLY_SPAN("server", "bystander");

	started.set_value();
	finished.wait();
	nap();
}

} // namespace

int main()
{
	std::thread workers[NR_REQUESTS];
	std::promise<void> started, finished;
	Request requests[NR_REQUESTS];

	for (int i = 0; i < NR_REQUESTS; i++)
		workers[i] = std::thread([](Request *request) { *request = serve(); }, requests + i);
	for (auto &worker : workers)
		worker.join();

	std::future<void> has_started = started.get_future();
	std::thread bystander(stand_by, std::move(started), finished.get_future());

	has_started.wait();
	nap();
	for (auto request : requests)
		request.rest.resume();
	finished.set_value();
	bystander.join();
}
