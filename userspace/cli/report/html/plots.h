/* SPDX-License-Identifier: GPL-2.0 */
/* The page's plots: each counter's rate and each gauge's level through time. */
#ifndef CLI_REPORT_HTML_PLOTS_H
#define CLI_REPORT_HTML_PLOTS_H

#include "capture/replay.h"

/* A ktally_plot_fn. */
void plot_figure(void *context, struct ktally_series *series, uint64_t start, uint64_t end,
		 double figure);

/* Writes the members of the page's "drawing" that are the plots'. */
void write_plots(struct json *json, const struct ktally_capture_info *capture);

#endif /* CLI_REPORT_HTML_PLOTS_H */
