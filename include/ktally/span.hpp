// SPDX-License-Identifier: MIT
/* Spans as C++ objects, which can be members and can be moved. Programs include <ktally.h>. */
#ifndef KTALLY_SPAN_HPP
#define KTALLY_SPAN_HPP

#include "span.h"

KTALLY_BEGIN_DECLS
extern "C++" {
namespace ktally
{

/* It begins a span when it is made, and ends that span at end() or when it is destroyed. */
template <typename Handle, Handle (*Begin)(const char *, const char *), void (*End)(Handle)>
class basic_span
{
public:
	basic_span() noexcept = default;
	basic_span(const char *category, const char *name) noexcept : handle(Begin(category, name)) {}
	basic_span(basic_span &&other) noexcept : handle(other.release()) {}
	basic_span(const basic_span &) = delete;
	basic_span &operator=(const basic_span &) = delete;
	~basic_span() { end(); }

	basic_span &operator=(basic_span &&other) noexcept
	{
		const Handle next = other.release();

		end();
		handle = next;
		return *this;
	}

	void end() noexcept { End(release()); }

	/* For the C calls, such as ktally_span_resume(). */
	Handle get() const noexcept { return handle; }

private:
	Handle release() noexcept
	{
		const Handle old = handle;

		handle = Handle();
		return old;
	}

	Handle handle = Handle();
};

using span = basic_span<struct ktally_span *, ktally_span_begin, ktally_span_end>;
using async_span = basic_span<uint64_t, ktally_async_begin, ktally_async_end>;

} // namespace ktally
}
KTALLY_END_DECLS

#endif /* KTALLY_SPAN_HPP */
