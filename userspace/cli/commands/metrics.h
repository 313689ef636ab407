/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_COMMANDS_METRICS_H
#define CLI_COMMANDS_METRICS_H

#include "command.h"

extern const struct command metrics_command;

#endif /* CLI_COMMANDS_METRICS_H */
