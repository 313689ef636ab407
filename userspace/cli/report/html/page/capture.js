// SPDX-License-Identifier: GPL-2.0
// The embedded data, unpacked. Times are nanoseconds since the capture's start.

const LANES_IN_A_ROW = 48;

const statistics = JSON.parse(byId("statistics").textContent);
const drawing = JSON.parse(byId("drawing").textContent);

const names = drawing.names.map(([backend, name]) => ({ backend, name, label: printable(name) }));

// A canvas has a limited height, so many lanes take several rows.
const inRows = (track, lanes, async) =>
	Array.from({ length: Math.ceil(lanes.length / LANES_IN_A_ROW) }, (_, i) =>
		({ ...track, async, lanes: lanes.slice(i * LANES_IN_A_ROW, (i + 1) * LANES_IN_A_ROW) }));

const tracks = [
	...drawing.threads.map(track => Object.assign(track, { device: false })),
	...drawing.devices.map(track => Object.assign(track, { device: true })),
].sort((a, b) => a.device - b.device || a.group - b.group || a.order - b.order)
	.flatMap(track => [...inRows(track, track.lanes, false), ...inRows(track, track.async_lanes, true)]);

const backendsFound = new Set();
const contents = { merged: 0, cut: false, start: 0, end: statistics.duration_ns };

// The slices that each job links, in order of time.
const flows = new Map();

// Each item starts with its distance from the last one's start, and its length.
function unpack(items, make) {
	let start = 0;

	return items.map(([distance, length, ...rest]) => {
		start += distance;
		return make(start, start + length, ...rest);
	});
}

function unpackDetails(words) {
	const details = {};

	for (let i = 0; i < words.length; i += 2)
		details[words[i]] = words[i + 1];
	if (details.attached) {
		details.jobs = details.attached.filter(item => !Array.isArray(item));
		details.figures = details.attached.filter(Array.isArray);
	}
	return details;
}

function unpackLane(track, lane, items) {
	return unpack(items, (start, end, name, ...words) => {
		const details = unpackDetails(words);
		const slice = { start, end, name: names[name], details, track, lane };

		backendsFound.add(slice.name.backend);
		contents.merged += details.merged?.[0] ?? 0;
		contents.cut ||= details.cut;
		contents.end = Math.max(contents.end, end);
		// What ended before the capture began would otherwise be out of reach.
		if (end <= 0)
			contents.start = Math.min(contents.start, start);
		for (const job of details.jobs ?? [])
			(flows.get(job) ?? flows.set(job, []).get(job)).push(slice);
		return slice;
	});
}

for (const track of tracks)
	track.lanes = track.lanes.map((items, lane) => unpackLane(track, lane, items));
for (const slices of flows.values())
	slices.sort((a, b) => a.start - b.start);

const backends = [...backendsFound].sort();
const backendNumbers = new Map(backends.map((backend, number) => [backend, number]));

// A mark shades a stretch of some rows. Its kind is also the name of its colour.
const marks = unpack(drawing.losses, (start, end, suspended, inTracks, inPlots, ...notes) => [
	(inTracks || inPlots) && { kind: "loss", title: "Loss", start, end, inTracks, inPlots, notes },
	suspended && { kind: "suspend", title: "Suspend", start, end, inTracks: true, inPlots: true, notes },
]).flat().filter(Boolean);

if (drawing.overwritten_ns)
	marks.push({
		kind: "missing", title: "Overwritten", start: 0, end: drawing.overwritten_ns, inTracks: true,
		inPlots: true, notes: ["the flight recorder did not keep this part; a rate is its average"],
	});

const cutOffMark = track => track.known_until < contents.end && {
	kind: "missing", title: "Not recorded", start: track.known_until, end: contents.end,
	notes: ["the file was cut short, and this thread's spans stop here"],
};
const trackMarks = marks.filter(mark => mark.inTracks);
const plotMarks = marks.filter(mark => mark.inPlots);
const plotPoints = new Map(drawing.plots);

function unpackPlot(key) {
	return unpack(plotPoints.get(key) ?? [],
		      (start, end, mean, min = mean, max = mean) => ({ start, end, mean, min, max }));
}

// The index of the first item that ends at or after `time`. Items do not overlap.
function firstEndingFrom(items, time, low = 0) {
	for (let high = items.length; low < high;) {
		const middle = (low + high) >> 1;

		if (items[middle].end < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

// The item at `time`, or else the nearest within `reach`.
function nearest(items, time, reach) {
	const distance = item => Math.max(0, item.start - time, time - item.end);

	return items.filter(item => distance(item) <= reach).sort((a, b) => distance(a) - distance(b))[0];
}

// The same, but quicker, for items that are in order.
function itemNear(items, time, reach) {
	const next = firstEndingFrom(items, time);

	return nearest(items.slice(Math.max(0, next - 1), next + 1), time, reach);
}
