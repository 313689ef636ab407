/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder's names as Perfetto shows them. Each is made printable once. */
#ifndef CLI_EXPORT_PERFETTO_NAMES_H
#define CLI_EXPORT_PERFETTO_NAMES_H

#include "export/perfetto/packet.h"

/* The backend is the event's category. */
Perfetto__Event make_named_event(Perfetto__Event__Type type, uint64_t track,
				 struct ktally_name_info *name);

/* Each becomes "name (units)". Perfetto keeps one value a name, so repeats are numbered. */
void annotate_measurements(Perfetto__Event *event, const struct ktally_span_info *span);

#endif /* CLI_EXPORT_PERFETTO_NAMES_H */
