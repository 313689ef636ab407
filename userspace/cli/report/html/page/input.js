// SPDX-License-Identifier: GPL-2.0
// The pointer, the keys and the address bar, which keeps the view for a link or a reload.

const CLICK_SLACK = 3;
const TIP_OFFSET = 14;
const ADDRESS_DELAY_MS = 300;

const KEYS = new Map([
	[["w", "+", "="], () => zoom(2 / 3)],
	[["s", "-"], () => zoom(3 / 2)],
	[["a", "arrowleft"], () => pan(-view.width / 8)],
	[["d", "arrowright"], () => pan(view.width / 8)],
	[["0"], () => show(whole.start, whole.end)],
].flatMap(([keys, action]) => keys.map(key => [key, action])));

let drag = null;
let addressTimer;

function probe(event) {
	const row = rowOfCanvas.get(event.target), time = timeAt(event.offsetX);

	return row && (row.probe(time, event.offsetY) ?? describeMark(row, time, 4 * nsPerPixel()));
}

function showTip(event, found) {
	const tip = byId("tip");
	const place = (at, size, room) =>
		`${Math.max(0, at + TIP_OFFSET + size < room ? at + TIP_OFFSET : at - TIP_OFFSET - size)}px`;

	tip.hidden = !found;
	if (!found)
		return;
	tip.replaceChildren(element("strong", {}, found.title), element("dl", {}, ...definitions(found.facts)));
	tip.style.left = place(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
	tip.style.top = place(event.clientY, tip.offsetHeight, innerHeight);
}

function onPress(event) {
	if (event.button || !rowOfCanvas.has(event.target))
		return;
	drag = { from: event.offsetX, last: event.offsetX, moved: false };
	event.target.setPointerCapture(event.pointerId);
}

function onMove(event) {
	showTip(event, !drag?.moved && probe(event));
	if (!drag || !(drag.moved ||= Math.abs(event.offsetX - drag.from) > CLICK_SLACK))
		return;
	if (event.target === ruler.canvas) {
		const [start, end] = [drag.from, event.offsetX].sort((a, b) => a - b).map(timeAt);

		ruler.selection = { start, end };
		redraw();
	} else {
		pan(drag.last - event.offsetX);
	}
	drag.last = event.offsetX;
}

function onRelease(event) {
	if (ruler.selection)
		show(ruler.selection.start, ruler.selection.end);
	else if (drag && !drag.moved)
		view.chosenSlice = probe(event)?.slice;
	drag = ruler.selection = null;
	redraw();
}

function onDoubleClick(event) {
	const slice = probe(event)?.slice, margin = slice && (slice.end - slice.start) / 10;

	if (margin)
		show(slice.start - margin, slice.end + margin);
	else if (rowOfCanvas.has(event.target))
		zoom(1 / 4, timeAt(event.offsetX));
}

// The plain wheel is left to scroll the page. A pinch arrives as Ctrl and the wheel.
function onWheel(event) {
	if (!rowOfCanvas.has(event.target))
		return;
	if (event.ctrlKey || event.metaKey)
		zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeAt(event.offsetX));
	else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
		pan(event.deltaX || event.deltaY);
	else
		return;
	event.preventDefault();
	showTip(event, null);
}

function onKey(event) {
	if (!event.ctrlKey && !event.metaKey && !event.altKey && event.target.type !== "search")
		KEYS.get(event.key.toLowerCase())?.();
}

// By the time of the event, writeAddress() may have put the old view back in the address.
function readAddress(event) {
	const [start, end] = new URL(event?.newURL ?? location).hash.slice(1).split(",").map(Number);

	if (start < end && Number.isFinite(end - start))
		show(start, end);
}

// Browsers limit how often the address may change.
function writeAddress() {
	const zoomed = view.start > whole.start || view.end < whole.end;

	clearTimeout(addressTimer);
	addressTimer = setTimeout(() => history.replaceState(null, "",
		zoomed ? `#${Math.round(view.start)},${Math.round(view.end)}` : "#"), ADDRESS_DELAY_MS);
}

function listen() {
	const handlers = {
		pointerdown: onPress, pointermove: onMove, pointerup: onRelease, pointercancel: onRelease,
		pointerleave: showTip, dblclick: onDoubleClick, wheel: onWheel,
	};

	for (const [type, handler] of Object.entries(handlers))
		byId("timeline").addEventListener(type, handler, { passive: false });
	byId("zoom-in").onclick = () => zoom(1 / 2);
	byId("zoom-out").onclick = () => zoom(2);
	byId("zoom-all").onclick = KEYS.get("0");
	addEventListener("keydown", onKey);
	addEventListener("hashchange", readAddress);
	new ResizeObserver(redraw).observe(byId("stage"));
	afterDrawing.push(writeAddress);
	readAddress();
}
