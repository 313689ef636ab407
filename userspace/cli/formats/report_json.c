// SPDX-License-Identifier: GPL-2.0
/* The report for programs: one object, with a line for each counter. */
#include <stdio.h>
#include <stdlib.h>

#include "allocate.h"
#include "definition.h"
#include "figure.h"
#include "formats/formats.h"
#include "json.h"

static json_t *row_to_json(const struct summary_row *row)
{
	const struct ktally_entry *entry = row->entry;
	json_t *object = definition_to_json(entry);

	set_integer(object, "delta", row->delta);
	set_integer(object, "last", entry->value);
	set_integer(object, "duration_ns", row->duration_ns);
	set_real(object, "scaled_delta", scaled(row->delta, entry->info.multiplier));
	set_real(object, "scaled_last", scaled(entry->value, entry->info.multiplier));
	set_real(object, entry->info.kind == KTALLY_GAUGE ? "mean" : "rate", row->mean);
	set_real(object, "min", row->min);
	set_real(object, "max", row->max);
	return object;
}

void print_report_json(const struct summary *summary)
{
	json_t *facts = allocated(json_object());
	char *members;

	set_start_members(facts, &summary->replay);
	set_end_members(facts, &summary->replay);
	set_member(facts, "spans", json_array());
	members = encode_json(facts, JSON_EMBED);
	printf("{%s, \"counters\": {", members);
	free(members);

	for (size_t i = 0; i < summary->nr_rows; i++) {
		const struct summary_row *row = &summary->rows[i];
		json_t *member = allocated(json_object());

		set_member(member, row->entry->info.key, row_to_json(row));
		print_json_item(member, JSON_EMBED, i);
	}
	puts("\n}}");
}
