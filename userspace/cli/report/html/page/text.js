// SPDX-License-Identifier: GPL-2.0
// Words, numbers and elements. A capture's text only ever becomes text nodes.

const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
const roundedFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const exactFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 9 });

const exact = number => exactFormat.format(number);
const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
const timeUnit = ns => TIME_UNITS.find(([size]) => ns >= size) ?? TIME_UNITS.at(-1);
const byId = id => document.getElementById(id);

function rounded(number) {
	if (number === null)
		return "–";
	return Math.abs(number) >= 1000 ? exact(Math.round(number)) : roundedFormat.format(number || 0);
}

function duration(ns) {
	const [size, unit] = timeUnit(ns);

	return ns === null ? "–" : `${rounded(ns / size)} ${unit}`;
}

// A time since the start, with enough decimals to tell it from one that is `step` away.
function moment(ns, step, [size, unit] = timeUnit(Math.abs(ns))) {
	const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9));

	return `${(ns / size).toFixed(decimals)} ${unit}`;
}

// As the command's tables do, spells out what would be invisible or turn the line round.
function printable(text) {
	return text.replace(/[\n\t]/g, " ").replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, found => {
		const code = found.charCodeAt(0).toString(16);

		return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
	});
}

function element(tag, properties = {}, ...children) {
	const made = Object.assign(document.createElement(tag), properties);

	made.append(...children.map(child => typeof child === "string" ? printable(child) : child));
	return made;
}

const definitions = pairs =>
	pairs.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
