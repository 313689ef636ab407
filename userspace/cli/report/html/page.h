/* SPDX-License-Identifier: GPL-2.0 */
/* The files in page/, which the build embeds. */
#ifndef CLI_REPORT_HTML_PAGE_H
#define CLI_REPORT_HTML_PAGE_H

/* page.html has {{style}}, {{statistics}}, {{drawing}} and {{script}}, in that order. */
extern const char page_html[], page_style[], page_script[];

#endif /* CLI_REPORT_HTML_PAGE_H */
