/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_DOCTOR_SETTING_H
#define CLI_DOCTOR_SETTING_H

/* The first line of a file in /proc or /sys, for the caller to free, or NULL. */
char *read_setting(const char *path);

#endif /* CLI_DOCTOR_SETTING_H */
