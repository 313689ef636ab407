# SPDX-License-Identifier: GPL-2.0
# The library and the examples, and what the other programs share with them.

# include/uapi comes first, so that <linux/ktally.h> is the ABI.
USER_CPPFLAGS = -Iinclude/uapi -Iinclude -Iuserspace -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(CPPFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wundef -Wformat=2 $(if $(WERROR),-Werror)
USER_CFLAGS = -std=gnu11 -pthread $(WARNINGS) -Wmissing-prototypes -Wstrict-prototypes

LIB_SOURCES := $(sort $(wildcard userspace/lib/*.c userspace/lib/*/*.c userspace/analysis/*.c))
CLI_SOURCES := $(sort $(shell find userspace -path 'userspace/cli/*.c'))
EXAMPLE_SOURCES := $(sort $(wildcard userspace/examples/*.c))

objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))

SONAME := libktally.so.1
VERSION_SCRIPT := userspace/lib/libktally.map
STATIC_LIB := $(OUT)/lib/libktally.a
SHARED_LIB := $(OUT)/lib/libktally.so
CLI := $(OUT)/bin/ktally
EXAMPLES := $(EXAMPLE_SOURCES:userspace/%.c=$(OUT)/%)
ARMNN_EXAMPLE := $(OUT)/examples/armnn_inference

LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o %.a,$^)
CXX_LINK = $(CXX) $(USER_CPPFLAGS) -std=c++17 $(WARNINGS) $(CXXFLAGS) $(LDFLAGS) \
	   -MMD -MP -MF $(OUT)/obj/$(@F).d -pthread -o $@ $<
USE_SHARED_LIB = -L$(OUT)/lib -lktally -Wl,-rpath,'$$ORIGIN/../lib'

.PHONY: lib cli examples armnn-example
lib: $(STATIC_LIB) $(SHARED_LIB)
cli: $(CLI)
examples: $(EXAMPLES)
	@:
armnn-example: $(ARMNN_EXAMPLE)

# Timestamps show neither a changed flag nor a deleted source; these files do.
COMPILE_STAMP := $(OUT)/obj/compile.stamp
LINK_STAMP := $(OUT)/obj/link.stamp
$(COMPILE_STAMP): export STAMP := $(CC) $(USER_CPPFLAGS) $(WARNINGS) $(CFLAGS) $(CXXFLAGS)
$(LINK_STAMP): export STAMP = $(LDFLAGS) $(CLI_LIBS) $(LIB_SOURCES) $(CLI_SOURCES)
$(COMPILE_STAMP) $(LINK_STAMP): $(UNLESS_INSTALLING)
	$(stamp)

$(OUT)/obj/%.o: %.c $(COMPILE_STAMP)
	$(call step,CC) $(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(OBJECT_FLAGS) $(CFLAGS) \
		-MMD -MP -c -o $@ $<

$(LIB_OBJECTS): OBJECT_FLAGS = -fPIC

$(STATIC_LIB): $(LIB_OBJECTS) $(LINK_STAMP)
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $(LIB_OBJECTS)

# nodelete: the kernel and libc keep pointers into the library after a dlclose().
$(OUT)/lib/$(SONAME): $(LIB_OBJECTS) $(VERSION_SCRIPT) $(LINK_STAMP)
	$(call step,LD) $(LINK) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script,$(VERSION_SCRIPT) -Wl,-z,nodelete -Wl,-z,defs

$(SHARED_LIB): $(OUT)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

$(EXAMPLES): $(OUT)/%: $(OUT)/obj/userspace/%.o $(SHARED_LIB)
	$(call step,LD) $(LINK) $(USE_SHARED_LIB)

$(ARMNN_EXAMPLE): userspace/examples/armnn_inference.cpp $(SHARED_LIB) $(COMPILE_STAMP)
	$(call step,CXX) $(CXX_LINK) $(USE_SHARED_LIB) -larmnn

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
