// SPDX-License-Identifier: GPL-2.0
#include "../../../selftests/support/helpers/cli_forge.c"	/* NOLINT(bugprone-suspicious-include) */
