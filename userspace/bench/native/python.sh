#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Python calls while nobody listens. helpers/time_calls.py has the method.

exec time_calls.py python.unheard
