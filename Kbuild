# SPDX-License-Identifier: GPL-2.0

ccflags-y := -std=gnu11 -I$(src)/include -I$(src)/include/uapi \
	     -include $(src)/module/compat.h

# Kbuild leaves its own *.mod.c among the sources.
ktally-sources-in = $(filter-out %.mod.c,$(sort $(wildcard $(src)/$(1)/*.c)))
ktally-objects-in = $(patsubst $(src)/%.c,%.o,$(call ktally-sources-in,$(1)))

obj-m += ktally.o
ktally-y := $(call ktally-objects-in,module)

# Each of these files is a module of its own.
obj-m += $(call ktally-objects-in,module/backends)
obj-m += $(call ktally-objects-in,selftests/module)
