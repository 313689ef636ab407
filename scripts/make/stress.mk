# SPDX-License-Identifier: GPL-2.0
# The long tests of the module. selftests/stress/run says which guest runs each.

STRESS_PROGRAMS := $(addprefix $(OUT)/selftests/stress/,budget faults limits reload soak)
STRESS_OBJECTS := $(call objects,$(wildcard selftests/stress/*.c))

$(STRESS_OBJECTS): OBJECT_FLAGS = $(TEST_CPPFLAGS)
$(STRESS_OBJECTS): USER_CFLAGS += -Wno-missing-prototypes -Wno-missing-field-initializers
$(STRESS_OBJECTS): | $(KERNEL_SOURCE)

$(STRESS_PROGRAMS): $(OUT)/%: $(OUT)/obj/%.o $(STATIC_LIB)
	$(call step,LD) $(LINK)

.PHONY: stress-programs stress soak
stress-programs: $(STRESS_PROGRAMS) $(OUT)/selftests/kernel/random_ioctl_test

stress:
	@SEED='$(call given,SEED)' selftests/stress/run $(call given,PARTS)

soak:
	@SEED='$(call given,SEED)' MINUTES='$(call given,MINUTES)' selftests/stress/run soak
