// SPDX-License-Identifier: GPL-2.0
// The stretch of time on show, and the rows that draw it.

const SHORTEST_VIEW_NS = 20;
const FONT = "11px system-ui, sans-serif";
const MARK_LEGENDS = { missing: "not in the file", suspend: "suspend", loss: "loss" };

const whole = { start: contents.start, end: Math.max(contents.end, SHORTEST_VIEW_NS) };
const view = { ...whole, width: 1, chosenName: null, chosenSlice: null };
const theme = {};
const rowOfCanvas = new WeakMap();
const rowsOnScreen = new Set();
const afterDrawing = [];
let drawingIsDue = false;

const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
const nsPerPixel = () => (view.end - view.start) / view.width;
const xOf = time => (time - view.start) / nsPerPixel();
const timeAt = x => view.start + x * nsPerPixel();
const colourNumber = backend => (backendNumbers.get(backend) ?? 0) % theme.backends.length;

function readTheme() {
	const style = getComputedStyle(document.documentElement);

	for (const name of ["card", "line", "text", "faint", "accent", "level", "loss", "suspend", "missing",
			    "on-slice"])
		theme[name] = style.getPropertyValue(`--${name}`).trim();
	theme.backends = style.getPropertyValue("--backends").trim().split(/\s+/);
	theme.backends.forEach((colour, i) => document.body.style.setProperty(`--backend-${i}`, colour));
}

function show(start, end) {
	const length = clamp(end - start, SHORTEST_VIEW_NS, whole.end - whole.start);

	view.start = clamp((start + end - length) / 2, whole.start, whole.end - length);
	view.end = view.start + length;
	redraw();
}

function zoom(factor, around = (view.start + view.end) / 2) {
	factor = Math.max(factor, SHORTEST_VIEW_NS / (view.end - view.start));
	show(around - (around - view.start) * factor, around + (view.end - around) * factor);
}

function pan(pixels) {
	show(timeAt(pixels), timeAt(view.width + pixels));
}

// Round times at least 100 pixels apart.
function ticks() {
	const least = Math.max(1, 100 * nsPerPixel());
	const step = [1, 2, 5, 10].map(digit => digit * 10 ** Math.floor(Math.log10(least)))
		.find(candidate => candidate >= least);
	const first = Math.ceil(view.start / step), count = Math.floor(view.end / step) - first + 1;

	return { step, times: Array.from({ length: count }, (_, i) => (first + i) * step) };
}

// Fills the parts of some stretches that are in view, each at least `least` pixels wide.
// As one path, they are no darker where they overlap.
function fillStretches(context, stretches, least, topAndHeight) {
	context.beginPath();
	for (const stretch of stretches) {
		const left = Math.max(xOf(stretch.start), -least), right = Math.min(xOf(stretch.end), view.width);
		const [top, height] = topAndHeight(stretch);

		if (stretch.end >= view.start && stretch.start <= view.end)
			context.rect(Math.min(left, view.width - least), top, Math.max(right - left, least), height);
	}
	context.fill();
}

function fillMarks(context, shown, least, top, height) {
	for (const kind of Object.keys(MARK_LEGENDS)) {
		context.fillStyle = theme[kind];
		fillStretches(context, shown.filter(mark => mark.kind === kind), least, () => [top, height]);
	}
}

function drawRow(row) {
	const { canvas, height } = row;
	const context = canvas.getContext("2d");

	canvas.width = Math.round(view.width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = FONT;
	context.textBaseline = "middle";
	context.fillStyle = theme.line;
	for (const time of ticks().times)
		context.fillRect(Math.round(xOf(time)), 0, 1, height);
	row.draw(context);

	context.globalAlpha = 0.14;
	fillMarks(context, row.marks, 2, 0, height);
}

function redraw() {
	if (drawingIsDue)
		return;
	drawingIsDue = true;
	requestAnimationFrame(() => {
		drawingIsDue = false;
		view.width = Math.max(1, document.querySelector("#ruler canvas").clientWidth);
		rowsOnScreen.forEach(drawRow);
		afterDrawing.forEach(step => step());
	});
}

// Only the rows on screen are drawn, or hold pixels.
const screenWatcher = new IntersectionObserver(changes => {
	for (const { target, isIntersecting } of changes) {
		rowsOnScreen[isIntersecting ? "add" : "delete"](rowOfCanvas.get(target));
		if (!isIntersecting)
			target.width = 0;
	}
	redraw();
}, { rootMargin: "300px" });

// A row has a height, the marks that touch it, draw(context), and probe(time, y), which
// says what is at that place.
function makeRow(row, title, subtitle) {
	row.canvas = element("canvas", { width: 0 });
	row.canvas.style.height = `${row.height}px`;
	row.label = element("div", { className: "label", title: printable(title) },
			    element("span", {}, title), element("small", {}, subtitle));
	rowOfCanvas.set(row.canvas, row);
	screenWatcher.observe(row.canvas);
	return element("div", { className: "row" }, row.label, row.canvas);
}

const makeGroup = (title, subtitle) =>
	element("div", { className: "group" }, title, element("small", {}, subtitle));
