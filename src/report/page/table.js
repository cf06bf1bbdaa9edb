// A table that sorts by any column, and shows a page of rows at a time.
//
// A column has a `title` and a `cell(row)`. With a `key(row)` it sorts, unknown keys last. Its
// `classes` may be "number", and "minor" or "spare" for what narrow screens leave out.

const textOrder = new Intl.Collator("en", { numeric: true });
const isMissing = (key) => key === undefined || Number.isNaN(key);

function sortRows(rows, column, direction) {
	const keyed = rows.map((row) => [column.key(row), row]);
	const known = keyed.filter(([key]) => !isMissing(key));
	const compare = typeof known[0]?.[0] === "string" ? textOrder.compare : (a, b) => a - b;
	known.sort(([a], [b]) => (a === b ? 0 : direction * compare(a, b)));
	return known.concat(keyed.filter(([key]) => isMissing(key))).map(([, row]) => row);
}

// A column of numbers that `format` prints. It is left out if no row has a value.
function numberColumn(title, key, format, classes = "") {
	const cell = (row) => format(key(row), row);
	return { title, key, cell, classes: `number ${classes}`, optional: true };
}

const textColumn = (title, key, classes = "") => ({
	title,
	key,
	cell: key,
	classes,
	optional: true,
});

class Table {
	#columns;
	#sorted;
	#shown;
	#first = 0;
	#pageRows;
	#wanted = () => true;
	#body = html("tbody");
	#position = html("span", { "aria-live": "polite" });
	#previous = button("‹", "Previous page", () => this.#turn(-1));
	#next = button("›", "Next page", () => this.#turn(1));
	#pager = div("pager", this.#position, this.#previous, this.#next);

	constructor(label, columns, rows, pageRows = 50) {
		const saysSomething = (column) => rows.some((row) => !isMissing(column.key(row)));
		this.#columns = columns.filter((column) => !column.optional || saysSomething(column));
		this.#sorted = this.#shown = rows;
		this.#pageRows = pageRows;
		const head = html(
			"tr",
			null,
			this.#columns.map((column) => this.#heading(column)),
		);
		const table = html("table", { "aria-label": label }, html("thead", null, head), this.#body);
		this.element = div("", div("scroller", table), this.#pager);
		this.#render();
	}

	filter(wanted) {
		this.#wanted = wanted;
		this.#shown = this.#sorted.filter(wanted);
		this.#first = 0;
		this.#render();
	}

	#heading(column) {
		const cell = html("th", { scope: "col", class: column.classes });
		const sort = () => {
			const descending = cell.getAttribute("aria-sort") === "ascending";
			for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
			cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
			this.#sorted = sortRows(this.#sorted, column, descending ? -1 : 1);
			this.filter(this.#wanted);
		};
		return replaceContent(
			cell,
			column.key ? button(column.title, undefined, sort) : column.title,
		);
	}

	#turn(pages) {
		const first = this.#first + pages * this.#pageRows;
		if (first < 0 || first >= this.#shown.length) return;
		this.#first = first;
		this.#render();
	}

	#render() {
		const rows = this.#shown.slice(this.#first, this.#first + this.#pageRows);
		const cells = (row) =>
			this.#columns.map((column) => html("td", { class: column.classes }, column.cell(row)));
		replaceContent(
			this.#body,
			rows.map((row) => html("tr", null, cells(row))),
		);
		const last = this.#first + rows.length;
		const range = `${formatCount(this.#first + 1)}–${formatCount(last)}`;
		this.#position.textContent = last
			? `${range} of ${formatCount(this.#shown.length)}`
			: "No rows";
		this.#previous.setAttribute("aria-disabled", this.#first === 0);
		this.#next.setAttribute("aria-disabled", last === this.#shown.length);
		this.#pager.hidden = last > 0 && rows.length === this.#sorted.length;
	}
}

// A table whose cells the terminal's code has spelt (emit_table). `link(row, text)` wraps the first.
function textTable(label, { columns, rows }, isMinor, link = (_, text) => text) {
	const describe = (column, index) => ({
		title: column.heading,
		classes: joined([column.is_number ? "number" : "label", isMinor(column, index) && "minor"], " "),
		cell: (row) => {
			const { text, tone } = rows[row][index];
			return index ? span(column.heading ? tone : "url", text) : link(row, text);
		},
	});
	return new Table(label, columns.map(describe), [...rows.keys()]).element;
}
