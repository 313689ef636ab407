/* SPDX-License-Identifier: GPL-2.0 */
/* The page's plots: each counter's rate and each gauge's level through time. */
#ifndef CLI_REPORT_HTML_PLOTS_H
#define CLI_REPORT_HTML_PLOTS_H

#include "capture/line.h"

/* A summary_plot_fn. */
void plot_figure(struct series *series, uint64_t start, uint64_t end, double figure);

/* Writes the members of the page's "drawing" that are the plots'. */
void write_plots(struct output *output, const struct replay *replay);

#endif /* CLI_REPORT_HTML_PLOTS_H */
