// Paints the timeline's canvases, which stay quick with hundreds of thousands of accesses.

const GUTTER = 72; // Left of the plot, for labels.
const BAND = 22; // Above the accesses, for the names of the phases.
const TALLEST_ROW = 16;

// One canvas over the view's stretch of time, cleared and sized to the screen's pixels.
class Plot {
	constructor(canvas, view) {
		this.view = view;
		this.width = canvas.clientWidth;
		this.height = canvas.clientHeight;
		canvas.width = Math.round(this.width * devicePixelRatio);
		canvas.height = Math.round(this.height * devicePixelRatio);
		this.style = getComputedStyle(canvas);
		this.pen = canvas.getContext("2d");
		this.pen.scale(devicePixelRatio, devicePixelRatio);
		this.pen.font = `11px ${this.style.fontFamily}`;
		this.pen.textBaseline = "middle";
		this.scale = (this.width - GUTTER) / (view.to_s - view.from_s);
		this.grid = evenTicks(
			view.from_s,
			view.to_s,
			(this.width - GUTTER) / (this.width < 500 ? 52 : 76),
		);
	}

	x(time_s) {
		return Math.min(
			Math.max(GUTTER + (time_s - this.view.from_s) * this.scale, GUTTER),
			this.width,
		);
	}

	// By the name of a custom property of page.css.
	ink(name) {
		this.pen.fillStyle = this.style.getPropertyValue(`--${name}`);
		return this.pen;
	}

	label(text, x, y, align, ink = "dim") {
		this.ink(ink).textAlign = align;
		this.pen.fillText(text, x, y);
	}

	gridLines(top) {
		const pen = this.ink("grid");
		for (const tick of this.grid.ticks)
			pen.fillRect(Math.round(this.x(tick)), top, 1, this.height);
	}
}

function paintAxis(plot) {
	for (const tick of plot.grid.ticks) {
		const text = formatTick(tick, plot.grid.step, plot.view.to_s);
		const half = plot.pen.measureText(text).width / 2;
		plot.label(text, Math.min(plot.x(tick), plot.width - half), plot.height / 2, "center");
	}
}

function paintPhases(plot, run) {
	const { spans = [], phases, end_s } = run.details;
	spans.forEach((item, index) => {
		const left = plot.x(item.start_s);
		const width = plot.x(spans[index + 1]?.start_s ?? end_s) - left;
		if (!(width > 0)) return;
		const name = phases[item.phase].phase;
		const measured = run.measure ? name === run.measure : index % 2 === 1;
		plot.ink(measured ? "phase-measured" : "phase").fillRect(left, 0, width, plot.height);
		if (width > 3) plot.ink("rule").fillRect(Math.round(left), 0, 1, plot.height);
		if (plot.pen.measureText(name).width + 10 < width)
			plot.label(name, left + 6, BAND / 2, "left", measured ? "text" : "dim");
	});
}

// Of a file's name, as much of the end as fits in the gutter.
function laneLabel(plot, { isFile, lane, name }) {
	if (!isFile) return `conn ${lane}`;
	let label = name.slice(name.lastIndexOf("/") + 1).slice(-24);
	while (plot.pen.measureText(label).width > GUTTER - 10) label = `…${label.slice(2)}`;
	return label;
}

// Labels the rows of each connection and file, and draws a connection's handshakes on its first.
function paintLanes(plot, details, rows, rowHeight) {
	let free = BAND;
	for (let first = 0, end; first < rows.length; first = end) {
		const id = rows[first].lane;
		for (end = first; rows[end]?.lane === id;) end++;
		const [top, height] = [BAND + first * rowHeight, (end - first) * rowHeight];
		if (height >= 7) plot.ink("grid").fillRect(GUTTER - 6, Math.round(top), plot.width, 1);
		const middle = top + Math.max(height, 8) / 2;
		if (middle - 6 >= free || first === 0) {
			plot.label(laneLabel(plot, rows[first]), GUTTER - 8, middle, "right");
			free = middle + 9;
		}
		const connection = details.connectionsById.get(id);
		const took_s = (connection?.connect_s ?? 0) + (connection?.handshake_s ?? 0);
		if (!took_s) continue;
		const left = plot.x(connection.start_s);
		const width = plot.x(connection.start_s + took_s) - left;
		plot.ink("setup").fillRect(left, top, width, barHeight(rowHeight));
	}
}

const barHeight = (rowHeight) =>
	rowHeight >= 5 ? rowHeight - Math.ceil(rowHeight / 6) : Math.max(rowHeight, 1.5);

// Where rows are thinner than a pixel, neighbours that touch are merged into one rectangle.
function paintBars(plot, rows, rowHeight, ink, from, to) {
	const pen = plot.ink(ink);
	const height = barHeight(rowHeight);
	let [left, right, top] = [0, 0, -1];
	rows.forEach((access, row) => {
		const [from_s, to_s] = [from(access), to(access)];
		if (!(to_s >= plot.view.from_s && from_s <= plot.view.to_s)) return;
		const x = Math.min(plot.x(from_s), plot.width - 1.5);
		const end = Math.max(plot.x(to_s), x + 1.5);
		const y = rowHeight < 1 ? Math.floor(BAND + row * rowHeight) : BAND + row * rowHeight;
		if (y === top && x <= right && end >= left) {
			[left, right] = [Math.min(left, x), Math.max(right, end)];
			return;
		}
		pen.fillRect(left, top, right - left, height);
		[left, right, top] = [x, end, y];
	});
	pen.fillRect(left, top, right - left, height);
}

function paintCrashes(plot, run) {
	for (const crash of run.crashes ?? []) {
		if (!(crash.time_s >= plot.view.from_s && crash.time_s <= plot.view.to_s)) continue;
		const x = Math.min(plot.x(crash.time_s), plot.width - 2);
		const name = crash.signal ?? "crash";
		const width = plot.pen.measureText(name).width + 10;
		const left = Math.min(x, plot.width - width);
		const pen = plot.ink("bad");
		pen.fillRect(x, 2, 1.5, plot.height);
		pen.fillRect(left, 2, width, BAND - 6);
		plot.label(name, left + 5, BAND / 2 - 0.5, "left", "page");
	}
}

// Each access in view has a row, so zooming in also makes the rows taller. Returns the layout.
function paintWaterfall(plot, run, colour, byLane) {
	const { details } = run;
	const { from_s, to_s } = plot.view;
	const all = byLane ? details.byLane : details.accesses;
	const rows = all.filter((access) => access.end_s >= from_s && access.start_s <= to_s);
	const rowHeight = Math.min(TALLEST_ROW, (plot.height - BAND - 4) / rows.length);
	paintPhases(plot, run);
	plot.gridLines(BAND);
	if (byLane) paintLanes(plot, details, rows, rowHeight);
	const start = (access) => access.start_s;
	const end = (access) => access.end_s;
	paintBars(plot, rows, rowHeight, `${colour}-wait`, start, end);
	paintBars(
		plot,
		rows,
		rowHeight,
		colour,
		(r) => ((r.isFile || isKnown(r.wait_s)) && !r.failed ? r.answer_s : NaN),
		end,
	);
	paintBars(plot, rows, rowHeight, "bad", (r) => (r.failed ? r.start_s : NaN), end);
	paintCrashes(plot, run);
	if (!rows.length)
		plot.label("No requests or file accesses here", (GUTTER + plot.width) / 2, plot.height / 2, "center");
	return { rows, rowHeight };
}

function paintActivities(plot, run) {
	plot.label("activity", GUTTER - 8, plot.height / 2, "right");
	for (const [activity, words, start_s, end_s] of run.details.activities) {
		const left = plot.x(start_s);
		const width = plot.x(end_s) - left;
		plot.ink(activity).fillRect(left, 0, width, plot.height);
		if (plot.pen.measureText(words).width + 10 < width)
			plot.label(words, left + 5, plot.height / 2, "left", "on-activity");
	}
}

// `series` are {bins, colour}, drawn as stepped areas on one scale.
function paintStrip(plot, series, format) {
	const peak = greatest(series.map(({ bins }) => greatest(bins)));
	const [top, bottom] = [7, plot.height - 1];
	const { pen } = plot;
	plot.gridLines(top);
	plot.ink("rule").fillRect(GUTTER, bottom, plot.width, 1);
	plot.label("0", GUTTER - 8, bottom - 5, "right");
	if (!(peak > 0)) return;
	plot.ink("grid").fillRect(GUTTER, top, plot.width, 1);
	plot.label(format(peak), GUTTER - 8, top, "right");
	for (const { bins, colour } of series) {
		const step = (plot.width - GUTTER) / bins.length;
		pen.beginPath();
		pen.moveTo(GUTTER, bottom);
		bins.forEach((value, i) => {
			const y = bottom - (value / peak) * (bottom - top);
			pen.lineTo(GUTTER + i * step, y);
			pen.lineTo(GUTTER + (i + 1) * step, y);
		});
		pen.lineTo(plot.width, bottom);
		pen.strokeStyle = plot.ink(colour).fillStyle;
		pen.stroke();
		pen.globalAlpha = 0.2;
		pen.fill();
		pen.globalAlpha = 1;
	}
}
