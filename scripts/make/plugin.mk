# SPDX-License-Identifier: GPL-2.0
# The plug-in that plugin_test.sh loads, linked with each form of the library.

PLUGIN_OBJECT := $(call objects,selftests/lib/plugin/plugin.c)
PLUGINS := $(OUT)/selftests/plugin_static.so $(OUT)/selftests/plugin_shared.so

$(PLUGIN_OBJECT): OBJECT_FLAGS = -fPIC

$(OUT)/selftests/plugin_static.so: $(PLUGIN_OBJECT) $(STATIC_LIB)
	$(call step,LD) $(LINK) -shared

$(OUT)/selftests/plugin_shared.so: $(PLUGIN_OBJECT) $(SHARED_LIB)
	$(call step,LD) $(LINK) -shared -L$(OUT)/lib -lktally -Wl,-rpath,'$$ORIGIN'

.PHONY: install-plugins
selftests: install-plugins
install-plugins: $(PLUGINS) $(OUT)/lib/$(SONAME)
	$(Q)install -d $(COLLECTION)
	$(Q)install -C $^ $(COLLECTION)
