// SPDX-License-Identifier: GPL-2.0
// A table that sorts and filters, and makes rows only as they are asked for.

const ROWS_AT_FIRST = 25;
const ROWS_AT_A_TIME = 500;

const compareText = new Intl.Collator("en", { numeric: true }).compare;

// A column has a title and value(item); format(value) makes it one of numbers, and
// decorate(cell, item) adds to a cell. choose(item) says whether a clicked row is now chosen.
class Table {
	constructor({ id, title, items, columns, choose }) {
		Object.assign(this, { items, columns, choose, limit: ROWS_AT_FIRST });
		this.filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${id}`,
						 oninput: () => this.fill() });
		this.headings = columns.map(column => this.makeHeading(column));
		this.body = element("tbody");
		this.more = element("button", { className: "more", onclick: () => this.extend() });
		this.section = element("section", { id },
			element("div", { className: "bar" }, element("h2", {}, title), this.filter),
			element("div", { className: "scroller" }, element("table", {},
				element("thead", {}, element("tr", {}, ...this.headings)), this.body)),
			this.more);
		this.fill();
	}

	makeHeading(column) {
		const heading = element("th", { className: column.format ? "number" : "" },
			element("button", { onclick: () => this.sort(column, heading) }, column.title));

		return heading;
	}

	makeCell(column, item) {
		const value = column.value(item);
		const cell = column.format ? element("td", { className: "number" }, column.format(value)) :
					     element("td", { title: printable(value) }, value);

		column.decorate?.(cell, item);
		return cell;
	}

	makeRow(item) {
		const row = element("tr", {}, ...this.columns.map(column => this.makeCell(column, item)));

		if (this.choose) {
			row.className = "choosable";
			row.onclick = () => {
				document.querySelector("tr.chosen")?.classList.remove("chosen");
				row.classList.toggle("chosen", this.choose(item));
			};
		}
		return row;
	}

	sort(column, heading) {
		const descending = heading.ariaSort ? heading.ariaSort === "ascending" : Boolean(column.format);
		const compare = column.format ? (a, b) => a - b : compareText;

		this.items = this.items.toSorted((a, b) =>
			compare(column.value(a), column.value(b)) * (descending ? -1 : 1));
		this.headings.forEach(other => other.removeAttribute("aria-sort"));
		heading.ariaSort = descending ? "descending" : "ascending";
		this.fill();
	}

	extend() {
		this.limit += ROWS_AT_A_TIME;
		this.fill();
	}

	fill() {
		const wanted = this.filter.value.toLowerCase();
		const matching = this.items.filter(item => this.columns.some(column =>
			!column.format && column.value(item).toLowerCase().includes(wanted)));

		this.body.replaceChildren(...matching.slice(0, this.limit).map(item => this.makeRow(item)));
		this.more.hidden = matching.length <= this.limit;
		this.more.textContent = `Show more (${exact(matching.length - this.limit)} left)`;
	}
}
