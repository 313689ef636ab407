# SPDX-License-Identifier: GPL-2.0
# The selftests, laid out as the kernel's own "make kselftest-install" does.

INSTALL_PATH ?= $(MODULE_OUT)/kselftest
COLLECTION := $(INSTALL_PATH)/ktally

# Any recent kernel tree will do; by default the needed parts come from Debian's.
KERNEL_SOURCE ?= build/kernel-source
KSELFTEST := $(KERNEL_SOURCE)/tools/testing/selftests

TEST_SOURCES := $(sort $(wildcard selftests/*_test.c))
TEST_SCRIPTS := $(sort $(wildcard selftests/*_test.sh))
HELPER_SOURCES := $(sort $(wildcard selftests/helpers/*.c))
TEST_DATA := selftests/settings selftests/config selftests/python_cases.py $(TRACE_PROTO) \
	     $(filter-out $(TEST_SCRIPTS),$(wildcard selftests/*.sh))

# The real Arm NN and Prometheus are the host's, so only a guest of its architecture has them.
ifdef NATIVE_GUEST
TEST_SCRIPTS += $(wildcard selftests/libarmnn/*_test.sh selftests/prometheus/*_test.sh)
ARMNN_HELPER := $(OUT)/selftests/libarmnn/armnn_app
selftests: link-prometheus
endif

TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(OUT)/%)
HELPERS := $(HELPER_SOURCES:%.c=$(OUT)/%)
TEST_OBJECTS := $(call objects,$(TEST_SOURCES) $(HELPER_SOURCES))
TEST_CPPFLAGS := -Iselftests -isystem $(KSELFTEST)

build/kernel-source:
	@mkdir -p $(@D)
	@source=$$(scripts/fetch-kernel-source) && ln -sfn "$$source" $@

# The harness's fixtures have no prototypes, and tables of cases leave fields out.
$(TEST_OBJECTS): OBJECT_FLAGS = $(TEST_CPPFLAGS)
$(TEST_OBJECTS): USER_CFLAGS += -Wno-missing-prototypes -Wno-missing-field-initializers
$(TEST_OBJECTS): | $(KERNEL_SOURCE)

$(TEST_PROGRAMS) $(HELPERS): $(OUT)/%: $(OUT)/obj/%.o $(STATIC_LIB)
	$(call step,LD) $(LINK)

$(OUT)/selftests/libarmnn/%: selftests/libarmnn/%.cpp $(COMPILE_STAMP)
	$(call step,CXX) $(CXX) $(CPPFLAGS) -std=c++17 $(WARNINGS) $(CXXFLAGS) $(LDFLAGS) \
		-pthread -o $@ $< -larmnn

.PHONY: test-programs link-prometheus install-python-for-tests
test-programs: $(TEST_PROGRAMS)

link-prometheus:
	$(Q)install -d $(COLLECTION)
	$(Q)programs=$$(scripts/fetch-prometheus) && ln -sfn "$$programs" $(COLLECTION)/prometheus

selftests: install-python-for-tests
install-python-for-tests: $(OUT)/lib/$(SONAME)
	$(Q)install -C -D -m 644 -t $(COLLECTION)/python $<
	$(Q)install -C -D -m 644 -t $(COLLECTION)/python/ktally userspace/python/ktally/*.py

# install -C leaves unchanged files alone, since another guest may be running them.
.PHONY: selftests
selftests: $(TEST_PROGRAMS) $(HELPERS) $(ARMNN_HELPER) $(CLI) modules | $(KERNEL_SOURCE)
	@printf '  %-7s %s\n' INSTALL $(INSTALL_PATH)
	$(Q)install -d $(COLLECTION) $(INSTALL_PATH)/kselftest
	$(Q)install -C $(KSELFTEST)/run_kselftest.sh $(INSTALL_PATH)
	$(Q)install -C $(addprefix $(KSELFTEST)/kselftest/,runner.sh prefix.pl ktap_helpers.sh) \
		$(INSTALL_PATH)/kselftest
	$(Q)install -C $(TEST_PROGRAMS) $(TEST_SCRIPTS) $(HELPERS) $(ARMNN_HELPER) $(CLI) $(COLLECTION)
	$(Q)install -C -m 644 $(TEST_DATA) $(if $(HAVE_KERNEL),$(MODULES) $(TEST_MODULES)) \
		$(COLLECTION)
	$(Q)printf 'ktally:%s\n' $(sort $(notdir $(TEST_PROGRAMS) $(TEST_SCRIPTS))) \
		>$(OUT)/obj/kselftest-list.txt
	$(Q)install -C -m 644 $(OUT)/obj/kselftest-list.txt $(INSTALL_PATH)
