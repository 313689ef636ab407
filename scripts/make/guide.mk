# SPDX-License-Identifier: GPL-2.0
# The code in the manuals, built for guide_test.sh as a reader would build it.

GUIDE := $(MODULE_OUT)/guide
GUIDE_BUILDS := $(GUIDE)/build $(GUIDE)/build_absent
GUIDE_PROGRAM := $(OUT)/guide/queue_backend

# Changes only when an outside module would have to be built again.
$(GUIDE)/kernel.stamp: modules
	@mkdir -p $(@D)
	@{ echo '$(KDIR)'; cat $(KDIR)/include/generated/utsrelease.h $(KBUILD_TREE)/Module.symvers; \
		} >$@.new && install -C -m 644 $@.new $@

$(GUIDE_BUILDS:=.stamp): $(GUIDE)/%.stamp: docs/drivers.md $(GUIDE)/kernel.stamp \
		$(wildcard include/linux/*.h include/uapi/linux/*.h)
	$(call step,GUIDE) rm -rf $(GUIDE)/$* && scripts/extract-files $< $(GUIDE)/$*
	+$(Q)cd $(GUIDE)/$* && KDIR=$(abspath $(KDIR)) KTALLY=$(abspath $(KBUILD_TREE)) \
		KCFLAGS=-Werror sh -e $*.sh
	@touch $@

$(GUIDE_PROGRAM): docs/backends.md $(STATIC_LIB)
	$(call step,GUIDE) scripts/extract-files $< $(@D)
	$(Q)$(LINK) $(USER_CPPFLAGS) -Wall -Werror $@.c $(STATIC_LIB)

.PHONY: install-guide
selftests: install-guide
install-guide: $(GUIDE_PROGRAM) $(if $(HAVE_KERNEL),$(GUIDE_BUILDS:=.stamp))
	$(Q)install -d $(COLLECTION)/guide/absent
	$(Q)install -C $(GUIDE_PROGRAM) $(COLLECTION)/guide
ifneq ($(HAVE_KERNEL),)
	$(Q)install -C -m 644 $(GUIDE)/build/*.ko $(GUIDE)/build/try*.sh $(COLLECTION)/guide
	$(Q)install -C -m 644 $(GUIDE)/build_absent/*.ko $(COLLECTION)/guide/absent
endif
