# SPDX-License-Identifier: GPL-2.0
# The tools, and where their output goes.

# The newest entry in debian/changelog is the one place that states the version.
KTALLY_VERSION := $(shell sed -n '1s/.*(\([^-)]*\).*/\1/p' debian/changelog)

# As ever, kbuild takes CC only from the command line: an SDK's is meant for userspace.
ifeq ($(origin CC),default)
CC = $(CROSS_COMPILE)gcc
endif
ifeq ($(origin CXX),default)
CXX = $(CROSS_COMPILE)g++
endif
ifeq ($(origin AR),default)
AR = $(CROSS_COMPILE)ar
endif

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g

TARGET_MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
ifeq ($(filter-out $(patsubst armv%l,arm,$(shell uname -m)),$(TARGET_MACHINE)),)
OUT := build
else
OUT := build/$(patsubst x86_64,amd64,$(patsubst aarch64,arm64,$(TARGET_MACHINE)))
endif
MODULE_OUT := $(OUT)

# "sudo make install" knows nothing of the flags that the build had, and must not undo them.
ONLY_INSTALLING := $(if $(filter-out install install-% modules_install,$(or $(MAKECMDGOALS),all)),,yes)
UNLESS_INSTALLING := $(if $(ONLY_INSTALLING),,FORCE)

# A variable's value if it is from the command line: other targets have defaults for the same names.
given = $(if $(filter command line,$(origin $(1))),$($(1)))

# The recipe of a file that holds $STAMP, and so is only as new as the last change in that.
stamp = @mkdir -p $(@D) && printf '%s\n' "$$STAMP" | cmp -s - $@ || printf '%s\n' "$$STAMP" >$@

# Starts a recipe line: makes the target's folder, and prints a short line in
# place of the command.
ifeq ($(V),1)
step = mkdir -p $(@D) &&
else ifneq ($(findstring s,$(filter-out --%,$(firstword -$(MAKEFLAGS)))),)
step = mkdir -p $(@D) &&
else
Q := @
step = @printf '  %-7s %s\n' $(1) $@ && mkdir -p $(@D) &&
endif
