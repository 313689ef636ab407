// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "doctor/doctor.h"

char *read_setting(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;

	if (!file)
		return NULL;
	if (fscanf(file, "%m[^\n]", &line) != 1)
		line = NULL;
	fclose(file);
	return line;
}
