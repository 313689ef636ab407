// SPDX-License-Identifier: GPL-2.0
// The tables: the same figures as the command's other reports, of everything, merged or not.

const counters = Object.values(statistics.counters);

const percent = share => share === null ? "–" : `${(100 * share).toFixed(1)}%`;
const exactOrUnknown = number => number === null ? "–" : exact(number);
const textColumn = (title, field, decorate) => ({ title, value: item => item[field], decorate });
const numberColumn = (title, field, format) => ({ title, value: item => item[field], format });

function swatch(backend) {
	const made = element("span", { className: "swatch" });

	made.style.background = `var(--backend-${colourNumber(backend)})`;
	return made;
}

function withBar(column, items) {
	const most = items.reduce((found, item) => Math.max(found, column.value(item)), 0);

	return {
		...column,
		decorate(cell, item) {
			cell.classList.add("share");
			cell.style.setProperty("--share", percent(column.value(item) / (most || 1)));
		},
	};
}

// Columns of mishaps appear only where there was one.
const ifAny = (column, items) => items.some(column.value) ? [column] : [];

const backendColumn = textColumn("Backend", "backend", (cell, item) => cell.prepend(swatch(item.backend)));

function highlight(item) {
	view.chosenName = view.chosenName === item ? null : item;
	redraw();
	return view.chosenName === item;
}

function spanTable(id, title, items) {
	const times = { Mean: "mean_ns", Min: "min_ns", p50: "p50_ns", p99: "p99_ns", Max: "max_ns" };

	return {
		id, title, items, choose: highlight,
		columns: [
			textColumn("Name", "name"), backendColumn, numberColumn("Count", "count", exact),
			...ifAny(numberColumn("Cut short", "cut", exact), items),
			withBar(numberColumn("Total", "total_ns", duration), items),
			withBar(numberColumn("Self", "self_ns", duration), items),
			...Object.entries(times).map(([heading, field]) => numberColumn(heading, field, duration)),
		],
	};
}

function jobTable(id, title, items, subject, lastColumn, choose) {
	const time = (heading, part, field) => ({ title: heading, value: item => item[part][field], format: duration });

	return {
		id, title, items, choose,
		columns: [
			subject, backendColumn, numberColumn("Count", "count", exact),
			...ifAny(numberColumn("Cut short", "cut", exact), items),
			...ifAny(numberColumn("Cancelled", "cancelled", exact), items),
			time("Mean wait", "wait", "mean_ns"), time("Max wait", "wait", "max_ns"),
			time("Mean run", "run", "mean_ns"), time("Max run", "run", "max_ns"),
			time("Total run", "run", "total_ns"), withBar(lastColumn, items),
		],
	};
}

function jobTables({ names: byName, processes, cores }) {
	// Without CAP_PERFMON, the recorder saw only its own user's jobs.
	const own = byName.some(item => "own_share" in item);
	const share = own ? numberColumn("Share of own jobs", "own_share", percent) :
		numberColumn("Share", "share", percent);

	return [
		jobTable("jobs", "Jobs", byName, textColumn("Name", "name"), share, highlight),
		jobTable("owners", "Jobs by process", processes,
			 { title: "Process", value: item => `${item.comm} (${item.pid})` }, share),
		jobTable("cores", "Jobs by core", cores, { title: "Core", value: item => `core ${item.core}` },
			 own ? numberColumn("Utilisation by own jobs", "own_utilisation", percent) :
				 numberColumn("Utilisation", "utilisation", percent)),
	];
}

function addPlotSwitch(cell, counter) {
	cell.prepend(element("input", {
		type: "checkbox",
		ariaLabel: `Plot ${counter.key}`,
		checked: shownPlots.has(counter),
		onchange: event => setPlotted(counter, event.target.checked),
	}));
}

function counterTable(id, title, items, [first, ...rest]) {
	return {
		id, title, items,
		columns: [
			{ title: "Key", value: caption, decorate: addPlotSwitch }, numberColumn(...first, exactOrUnknown),
			...rest.map(column => numberColumn(...column, rounded)), textColumn("Units", "units"),
			{ title: "Description", value: counter => counter.description || counter.name },
		],
	};
}

function measurementTable() {
	return {
		id: "measurements",
		title: "Measurements",
		items: statistics.spans.flatMap(span =>
			span.measurements.map(measured => ({ ...measured, span: span.name, backend: span.backend }))),
		columns: [
			textColumn("Span", "span"), backendColumn, textColumn("Measurement", "name"),
			numberColumn("Count", "count", exact),
			...["Total", "Mean", "Min", "Max"].map(title => numberColumn(title, title.toLowerCase(), rounded)),
			textColumn("Units", "units"),
		],
	};
}

function addTables() {
	const tables = [
		spanTable("spans", "Spans", statistics.spans),
		measurementTable(),
		{
			id: "instants", title: "Instants", items: statistics.instants, choose: highlight,
			columns: [textColumn("Name", "name"), backendColumn, numberColumn("Count", "count", exact)],
		},
		...jobTables(statistics.jobs),
		spanTable("driver-spans", "Drivers' spans", statistics.driver_spans),
		counterTable("counters", "Counters", counters.filter(counter => !isGauge(counter)),
			     [["Total", "scaled_delta"], ["Rate / s", "rate"], ["Min / s", "min"], ["Max / s", "max"]]),
		counterTable("gauges", "Gauges", counters.filter(isGauge),
			     [["Last", "scaled_last"], ["Mean", "mean"], ["Min", "min"], ["Max", "max"]]),
	];

	byId("tables").append(...tables.filter(table => table.items.length).map(table => new Table(table).section));
}
