# SPDX-License-Identifier: GPL-2.0
# The tools, and where their output goes.

# Kbuild knows which compiler built the kernel, so it only hears of a chosen one.
ifeq ($(origin CC),default)
CC = $(CROSS_COMPILE)gcc
else
KBUILD_TOOLS = CC='$(CC)'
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
ifeq ($(filter-out $(shell uname -m),$(TARGET_MACHINE)),)
OUT := build
else
OUT := build/$(patsubst x86_64,amd64,$(patsubst aarch64,arm64,$(TARGET_MACHINE)))
endif
MODULE_OUT := $(OUT)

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
