# SPDX-License-Identifier: GPL-2.0
# The entry points that kselftest users expect. The rules are in the top Makefile.

.PHONY: all install run_tests
all install:
	@$(MAKE) --no-print-directory -C .. selftests \
		$(if $(INSTALL_PATH),INSTALL_PATH=$(abspath $(INSTALL_PATH)))

run_tests:
	@$(MAKE) --no-print-directory -C .. test
