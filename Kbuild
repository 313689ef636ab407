# SPDX-License-Identifier: GPL-2.0

ccflags-y := -std=gnu11 -I$(src)/include -I$(src)/include/uapi \
	     -include $(src)/module/compat.h

# Stable and vendor kernels backport, so a version says little.
# Usage: $(call ktally-probe,WORD,FILE,FEATURE)
ktally-probe = $(shell grep -qsw $(1) $(2) && echo -DKTALLY_HAVE_$(3))

ccflags-y += $(call ktally-probe,hrtimer_setup,$(srctree)/include/linux/hrtimer.h,HRTIMER_SETUP)
ccflags-y += $(call ktally-probe,vm_flags_mod,$(srctree)/include/linux/mm.h,VM_FLAGS_MOD)
ccflags-y += $(call ktally-probe,PG_kmemcg,$(srctree)/include/linux/page-flags.h,PG_KMEMCG)
ccflags-y += $(call ktally-probe,int_active_memcg,$(objtree)/Module.symvers,SET_ACTIVE_MEMCG)

# Kbuild leaves its own *.mod.c among the sources.
ktally-sources-in = $(filter-out %.mod.c,$(sort $(wildcard $(src)/$(1)/*.c)))
ktally-objects-in = $(patsubst $(src)/%.c,%.o,$(call ktally-sources-in,$(1)))

obj-m += ktally.o
ktally-perf-objects := module/alias.o module/pmu.o
ktally-y := $(filter-out $(ktally-perf-objects),$(call ktally-objects-in,module))
ktally-$(CONFIG_PERF_EVENTS) += $(ktally-perf-objects)

# Each of these files is a module of its own.
obj-m += $(call ktally-objects-in,module/backends)
obj-$(KTALLY_SELFTESTS) += $(call ktally-objects-in,selftests/support/module)
