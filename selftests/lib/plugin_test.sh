#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# C tests are also built static and for other ABIs, and could not load the plug-ins then.
exec ./plugin_host
