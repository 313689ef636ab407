# SPDX-License-Identifier: GPL-2.0
"""Prints the folder for Python modules under a prefix: one that Python searches, if any is."""

import site
import sys
import sysconfig

prefix: str = sys.argv[1].rstrip("/")
searched: list[str] = [path for path in site.getsitepackages() if path.startswith(prefix + "/lib")]
print(searched[0] if searched else sysconfig.get_path("purelib", "posix_prefix", {"base": prefix}))
