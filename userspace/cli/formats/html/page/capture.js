// SPDX-License-Identifier: GPL-2.0
// The embedded data, unpacked. Times are nanoseconds since the capture's start.

const statistics = JSON.parse(byId("statistics").textContent);
const drawing = JSON.parse(byId("drawing").textContent);

const names = drawing.names.map(([backend, name]) => ({ backend, name, label: printable(name) }));
const tracks = [
	...drawing.threads.map(track => Object.assign(track, { device: false })),
	...drawing.devices.map(track => Object.assign(track, { device: true })),
].sort((a, b) => a.device - b.device || a.group - b.group || a.order - b.order);

const backendsFound = new Set();
const contents = { merged: 0, cut: false, end: statistics.duration_ns };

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
const losses = unpack(drawing.losses,
		      (start, end, inTracks, inPlots, ...notes) => ({ start, end, inTracks, inPlots, notes }));
const trackLosses = losses.filter(loss => loss.inTracks);
const plotLosses = losses.filter(loss => loss.inPlots);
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
function itemNear(items, time, reach) {
	const next = firstEndingFrom(items, time);
	const distance = item => Math.max(0, item.start - time, time - item.end);

	return items.slice(Math.max(0, next - 1), next + 1).filter(item => distance(item) <= reach)
		.sort((a, b) => distance(a) - distance(b))[0];
}
