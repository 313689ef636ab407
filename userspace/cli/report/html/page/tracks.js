// SPDX-License-Identifier: GPL-2.0
// Threads and devices: lanes of slices, coloured by backend.

const LANE_HEIGHT = 19;
const TRACK_MARGIN = 4;
const TWO_LINE_HEIGHT = 38;
const NARROWEST_LABEL = 22;
const MAX_FACTS_ATTACHED = 12;

const laneTop = lane => TRACK_MARGIN + lane * LANE_HEIGHT;

function hatching(context) {
	const tile = element("canvas", { width: 6, height: 6 }), pen = tile.getContext("2d");

	pen.strokeStyle = theme.card;
	pen.stroke(new Path2D("M-1 7L7 -1"));
	return context.createPattern(tile, "repeat");
}

// A span that was cut short may have ended at any time after its begin.
function fading(context, left, right) {
	const gradient = context.createLinearGradient(left, 0, right + 1, 0);

	gradient.addColorStop(0, context.fillStyle);
	gradient.addColorStop(1, `${context.fillStyle}30`);
	return gradient;
}

function sliceTitle({ name, details }) {
	const [count, , , mixed] = details.merged ?? [];

	return count ? `${exact(count)} × ${mixed ? "various" : name.label}` : name.label;
}

function drawLabel(context, text, left, width, middle) {
	let length = Math.min(text.length, Math.ceil(width / 3));
	const shortened = () => length < text.length ? `${text.slice(0, length)}…` : text;

	while (length && context.measureText(shortened()).width > width)
		length -= Math.ceil(length / 12);
	context.fillStyle = theme["on-slice"];
	if (length > 1 || length === text.length)
		context.fillText(shortened(), left, middle);
}

function drawSlice(context, slice, hatch) {
	const { name, details } = slice, chosen = view.chosenName;
	const left = Math.max(xOf(slice.start), -1), right = Math.min(xOf(slice.end), view.width + 4);
	const width = right - left > 3 ? right - left - 1 : Math.max(right - left, 1);
	const top = laneTop(slice.lane), height = LANE_HEIGHT - 1, middle = top + height / 2;
	const dimmed = chosen && (chosen.name !== name.name || chosen.backend !== name.backend);

	context.globalAlpha = dimmed ? 0.2 : 1;
	context.fillStyle = theme.backends[colourNumber(name.backend)];
	if (details.instant) {
		context.fill(new Path2D(`M${left} ${middle - 6}l5 6l-5 6l-5 -6z`));
		return;
	}
	if (details.cut && !details.merged)
		context.fillStyle = fading(context, left, right);
	context.fillRect(left, top, width, height);
	if (details.merged) {
		context.fillStyle = hatch;
		context.fillRect(left, top, width, height);
	}
	if (width > NARROWEST_LABEL)
		drawLabel(context, sliceTitle(slice), left + 5, width - 8, middle + 1);
	if (details.cut) {
		context.fillStyle = theme.loss;
		context.fillRect(right - 3, top, 3, height);
	}
	if (slice === view.chosenSlice) {
		context.strokeStyle = theme.text;
		context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
	}
}

// A pixel is drawn once, so the cost follows the width and not the number of slices.
function drawLane(context, slices, hatch) {
	for (let i = firstEndingFrom(slices, view.start); slices[i]?.start <= view.end;) {
		drawSlice(context, slices[i], hatch);
		i = firstEndingFrom(slices, timeAt(Math.floor(xOf(slices[i].end)) + 1), i + 1);
	}
}

function mergedFacts({ start, end, name, details }) {
	const [count, total, longest] = details.merged, timed = total || !details.cut;

	return [
		["Merged", `${exact(count)} within ${duration(end - start)}`],
		timed && ["Their total", duration(total)],
		timed && ["The longest", `${duration(longest)}, ${name.name} on ${name.backend}`],
		details.cut && ["Cut short", "at least one, which has no duration"],
	];
}

// A measurement has the index of its name, and a job's count has its counter's key.
function figureFact([source, value]) {
	if (typeof source === "string")
		return [source, `${rounded(value)} ${statistics.counters[source]?.units ?? ""}`];
	return [names[source].name, `${rounded(value)} ${names[source].backend}`];
}

function exactFacts({ start, end, name, details, track }) {
	const attached = [...details.figures?.map(figureFact) ?? [],
			  ...details.jobs?.map(job => ["Job", job]) ?? []];
	const omitted = (details.omitted ?? 0) + Math.max(0, attached.length - MAX_FACTS_ATTACHED);

	return [
		["Backend", name.backend],
		!details.instant && !details.cut && ["Duration", duration(end - start)],
		details.instant && track.device && ["Cancelled", "it never ran"],
		details.cut && ["Cut short", "its end was not recorded, so its duration is unknown"],
		"wait" in details && ["Queued for", duration(details.wait)],
		details.pid && ["Owner", `pid ${details.pid}`],
		details.tag && ["Tag", details.tag],
		...attached.slice(0, MAX_FACTS_ATTACHED),
		omitted && ["Not shown", `${exact(omitted)} more jobs or figures`],
	];
}

function describeSlice(slice) {
	return {
		slice,
		title: sliceTitle(slice),
		facts: [
			["Start", moment(slice.start, nsPerPixel())],
			...(slice.details.merged ? mergedFacts : exactFacts)(slice),
		].filter(Boolean),
	};
}

function makeTrack(track) {
	track.row = {
		height: Math.max(laneTop(track.lanes.length) + TRACK_MARGIN - 1, track.async ? TWO_LINE_HEIGHT : 0),
		marks: [...trackMarks, cutOffMark(track)].filter(Boolean),
		draw(context) {
			const hatch = hatching(context);

			track.lanes.forEach(slices => drawLane(context, slices, hatch));
		},
		probe(time, y) {
			const slices = track.lanes[Math.floor((y - TRACK_MARGIN) / LANE_HEIGHT)];
			const slice = slices && itemNear(slices, time, 4 * nsPerPixel());

			return slice && describeSlice(slice);
		},
	};
	return makeRow(track.row, track.tid ? `${track.title} (${track.tid})` : track.title,
		       track.async ? "async" : "");
}

function addTracks() {
	tracks.forEach((track, i) => {
		const kind = track.device ? "device" : `process ${track.pid || "in another namespace"}`;

		if (track.device !== tracks[i - 1]?.device || track.group !== tracks[i - 1].group)
			byId("tracks").append(makeGroup(track.group_title, kind));
		byId("tracks").append(makeTrack(track));
	});
}
