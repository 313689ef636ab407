# SPDX-License-Identifier: GPL-2.0
# The kernel modules. Kbuild writes beside the sources, so it runs in a tree of
# links to them.

ifeq ($(origin KDIR),undefined)
KDIR := /lib/modules/$(shell uname -r)/build
# The running kernel's headers are of no use to a cross build.
HAVE_KERNEL := $(if $(CROSS_COMPILE),,$(wildcard $(KDIR)/Makefile))
else
HAVE_KERNEL := yes
endif

MODULE_SOURCES := $(sort $(wildcard module/*.c))
BACKEND_SOURCES := $(sort $(wildcard module/backends/*.c))
TEST_MODULE_SOURCES := $(sort $(wildcard selftests/module/*.c))

KBUILD_TREE := $(MODULE_OUT)/kbuild
KBUILD_INPUTS := Kbuild include $(wildcard module/*.h module/backends/*.h selftests/module/*.h) \
		 $(MODULE_SOURCES) $(BACKEND_SOURCES) $(TEST_MODULE_SOURCES)
KBUILD_ARGUMENTS = -C $(KDIR) M=$(abspath $(KBUILD_TREE)) $(KBUILD_TOOLS)

MODULES := $(addprefix $(KBUILD_TREE)/,ktally.ko $(BACKEND_SOURCES:.c=.ko))
TEST_MODULES := $(addprefix $(KBUILD_TREE)/,$(TEST_MODULE_SOURCES:.c=.ko))

.PHONY: modules kbuild-tree
kbuild-tree:
	@test -f $(KDIR)/Makefile || { echo "KDIR=$(KDIR) holds no kernel headers." >&2; exit 1; }
	@mkdir -p $(sort $(dir $(addprefix $(KBUILD_TREE)/,$(KBUILD_INPUTS))))
	@find $(KBUILD_TREE) -xtype l -delete
	@for input in $(KBUILD_INPUTS); do \
		test -L $(KBUILD_TREE)/$$input || ln -sr $$input $(KBUILD_TREE)/$$input || exit; \
	done

ifneq ($(HAVE_KERNEL),)
modules: kbuild-tree
	$(Q)$(MAKE) $(KBUILD_ARGUMENTS) modules
	$(Q)install -C -m 644 $(MODULES) $(TEST_MODULES) $(MODULE_OUT)
else
modules:
	@echo "No headers for the target's kernel, so only userspace is built."
	@echo "For ktally.ko, install them (on Debian: linux-headers-\$$(uname -r)) or set KDIR."
endif
