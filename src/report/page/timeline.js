// The activities and waterfalls of one or two runs, and the strips under them, on one time axis.

const RUN_COLOURS = ["first", "second"];
const SHORTEST_VIEW_S = 20e-6;
const LEAST_DRAG = 5; // In pixels; less is a click.

const hasAccesses = (details) => details.count > 0;
const hasMoments = (details) => details.moments.length > 1;
const hasTimeline = (details) => hasAccesses(details) || hasMoments(details);

const STRIPS = [
	{ title: "Requests and file accesses in flight", needs: hasAccesses, bins: concurrencyBins, binWidth: 1, format: formatCount },
	{
		title: "Throughput, with the bytes of each read spread evenly over their arrival",
		needs: hasAccesses,
		bins: throughputBins,
		binWidth: 8,
		format: formatRate,
	},
	{ title: "Memory", needs: hasMoments, bins: momentBins(1), binWidth: 1, format: formatBytes },
	{ title: "Busy cores", needs: hasMoments, bins: momentBins(2), binWidth: 2, format: formatNumber },
];

const TIMELINE_KEYS = {
	"+": (timeline) => timeline.zoom(0.5),
	"=": (timeline) => timeline.zoom(0.5),
	"-": (timeline) => timeline.zoom(2),
	0: (timeline) => timeline.reset(),
	ArrowLeft: (timeline) => timeline.pan(-0.2),
	ArrowRight: (timeline) => timeline.pan(0.2),
	ArrowUp: (timeline, lane) => timeline.step(lane, -1),
	ArrowDown: (timeline, lane) => timeline.step(lane, 1),
};

const hasFiles = (details) => details.fileAccesses.length > 0;

function accessTip(access, details) {
	const about = access.exact ? "" : "~";
	const status = [access.http_status, access.protocol, access.cache && `cache ${access.cache}`];
	return [
		html("strong", null, joined([access.verb, shortName(access.name, details)], " ")),
		facts("pairs", [
			access.isFile
				? ["file access", formatCount(access.seq)]
				: ["request", `${formatCount(access.seq)}, on connection ${access.lane}`],
			["range", rangeText(access)],
			["status", joined(status)],
			[access.isFile ? "size" : "body", signed(about, formatBytes(access.bytes))],
			[access.isFile ? "began" : "sent", formatSeconds(access.start_s)],
			["waited", signed(about, formatSeconds(access.wait_s))],
			["took", outcomeText(access)],
			["line", access.site],
		]),
	];
}

class Timeline {
	#lanes;
	#end_s;
	#byLane = true;
	#pending = false;
	#axis = html("canvas", { class: "axis", "aria-hidden": "true" });
	#strips;
	#shade = html("div", { class: "shade", hidden: true });
	#cursor = html("div", { class: "cursor", hidden: true });
	#range = html("output", { class: "dim" });

	// The runs need their details. `onView` hears of each change of {from_s, to_s}.
	constructor(runs, onView = () => {}) {
		this.onView = onView;
		this.#end_s = Math.max(greatest(runs.map((run) => run.details.end_s)), SHORTEST_VIEW_S);
		this.view = { from_s: 0, to_s: this.#end_s };
		this.#lanes = runs.map((run, index) => this.#lane(run, RUN_COLOURS[index], runs));
		this.#strips = STRIPS.filter(({ needs }) => runs.some((run) => needs(run.details))).map((strip) => ({
			...strip,
			canvas: html("canvas", { class: "strip", role: "img", "aria-label": strip.title }),
		}));
		this.plots = div(
			"plots",
			this.#axis,
			this.#lanes.map((lane) => [runs.length > 1 && laneTitle(lane), lane.activities, lane.canvas]),
			this.#strips.map(({ title, canvas }) => [div("plot-title dim", title), canvas]),
			this.#shade,
			this.#cursor,
		);
		this.#listen();
		this.element = div("timeline", this.#toolbar(), this.plots, timelineFooter(runs));
		this.element.addEventListener("repaint", () => this.#paint());
		onWidth(this.plots, () => this.#paint());
	}

	show(from_s, to_s) {
		const length_s = Math.min(Math.max(to_s - from_s, SHORTEST_VIEW_S), this.#end_s);
		from_s = Math.min(Math.max(from_s, 0), this.#end_s - length_s);
		this.view = { from_s, to_s: from_s + length_s };
		this.#unpoint();
		if (this.#pending) return;
		this.#pending = true;
		requestAnimationFrame(() => {
			this.#pending = false;
			this.#paint();
			this.onView(this.view);
		});
	}

	reset() {
		this.show(0, this.#end_s);
	}

	// `share` is the place across the view that stays still.
	zoom(factor, share = 0.5) {
		const length_s = Math.max((this.view.to_s - this.view.from_s) * factor, SHORTEST_VIEW_S);
		const from_s = this.#timeAt(share) - share * length_s;
		this.show(from_s, from_s + length_s);
	}

	pan(share) {
		this.show(this.#timeAt(share), this.#timeAt(1 + share));
	}

	step(lane, rows) {
		const row = Math.min(Math.max((lane.row ?? -1) + rows, 0), lane.rows.length - 1);
		const box = lane.canvas.getBoundingClientRect();
		const share =
			(lane.rows[row]?.end_s - this.view.from_s) / (this.view.to_s - this.view.from_s);
		const x = box.left + GUTTER + Math.min(share, 1) * (box.width - GUTTER);
		this.#point(lane, row, x, box.top + BAND + (row + 1) * lane.rowHeight);
	}

	#timeAt(share) {
		return this.view.from_s + share * (this.view.to_s - this.view.from_s);
	}

	#shareAt(event) {
		const box = this.plots.getBoundingClientRect();
		return Math.min(Math.max((event.clientX - box.left - GUTTER) / (box.width - GUTTER), 0), 1);
	}

	#lane(run, colour, runs) {
		const tallest = runs.length > 1 ? 192 : 384;
		const height = Math.min(Math.max(run.details.count, 3) * TALLEST_ROW, tallest);
		const lane = { run, colour, rows: [] };
		const point = (event) => {
			const row = Math.floor((event.offsetY - BAND) / lane.rowHeight);
			if (this.#shade.hidden) this.#point(lane, row, event.clientX, event.clientY);
		};
		lane.canvas = html("canvas", {
			class: "waterfall",
			style: { height: `${height + BAND + 4}px` },
			tabindex: 0,
			role: "application",
			"aria-label": `Waterfall of run ${run.run_id}. Plus and minus zoom, left and right pan, up and down read the rows.`,
			...pointing(point, () => this.#unpoint()),
			onblur: () => this.#unpoint(),
			onkeydown: (event) => {
				const action = TIMELINE_KEYS[event.key];
				if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
				event.preventDefault();
				action(this, lane);
			},
		});
		lane.activities = hasMoments(run.details) && this.#activityBand(run);
		return lane;
	}

	#activityBand({ details }) {
		const point = (event) => {
			const time_s = this.#timeAt(this.#shareAt(event));
			const [, words, start_s, end_s] = details.activities.find((item) => item[3] >= time_s) ?? [];
			if (words) showTip(event.clientX, event.clientY, `Mostly ${words}, for ${formatSeconds(end_s - start_s)}`);
		};
		return html("canvas", {
			class: "activity",
			role: "img",
			"aria-label": "What the program was mostly doing",
			...pointing(point),
		});
	}

	#point(lane, row, x, y) {
		if (!lane.rows[row]) return this.#unpoint();
		lane.row = row;
		this.#cursor.hidden = false;
		this.#cursor.style.top = `${lane.canvas.offsetTop + BAND + row * lane.rowHeight - 1}px`;
		this.#cursor.style.height = `${barHeight(lane.rowHeight) + 2}px`;
		showTip(x, y, accessTip(lane.rows[row], lane.run.details));
	}

	#unpoint() {
		for (const lane of this.#lanes) lane.row = undefined;
		this.#cursor.hidden = true;
		hideTip();
	}

	#listen() {
		this.plots.addEventListener("pointerdown", (event) => {
			if (event.button === 0 && event.target.matches("canvas")) this.#drag(event);
		});
		this.plots.addEventListener("dblclick", () => this.reset());
		// A plain wheel still scrolls the page. A pinch on a touchpad arrives with ctrlKey.
		const onWheel = (event) => {
			const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
			const amount = Math.max(-60, Math.min(60, (sideways && event.deltaX) || event.deltaY));
			if (event.ctrlKey || event.metaKey)
				this.zoom(Math.exp(amount / 120), this.#shareAt(event));
			else if (sideways) this.pan(amount / 500);
			else return;
			event.preventDefault();
		};
		this.plots.addEventListener("wheel", onWheel, { passive: false });
	}

	#drag(start) {
		const dragging = new AbortController();
		const on = (name, listener) =>
			addEventListener(name, listener, { signal: dragging.signal });
		const shares = (event) =>
			[this.#shareAt(start), this.#shareAt(event)].sort((a, b) => a - b);
		const finish = () => {
			dragging.abort();
			this.#shade.hidden = true;
		};
		on("pointermove", (event) => {
			const [from, to] = shares(event);
			const width = this.plots.clientWidth - GUTTER;
			this.#shade.hidden = Math.abs(event.clientX - start.clientX) < LEAST_DRAG;
			this.#shade.style.left = `${GUTTER + from * width}px`;
			this.#shade.style.width = `${(to - from) * width}px`;
			if (!this.#shade.hidden) this.#unpoint();
		});
		on("pointerup", (event) => {
			if (!this.#shade.hidden)
				this.show(...shares(event).map((share) => this.#timeAt(share)));
			finish();
		});
		on("pointercancel", finish);
	}

	#toolbar() {
		const all = this.#lanes.map((lane) => lane.run.details).filter((details) => details.count);
		const fit = () =>
			this.show(
				least(all.map(({ accesses }) => accesses[0].start_s)),
				greatest(all.map(({ last_s }) => last_s)),
			);
		const orders = [
			[true, all.some(hasFiles) ? "by connection or file" : "by connection"],
			[false, "in order of time"],
		];
		return div(
			"toolbar",
			chooser("Rows", orders, true, (byLane) => {
				this.#byLane = byLane;
				this.#paint();
			}),
			this.#range,
			div(
				"buttons",
				button("‹", "Earlier", () => this.pan(-0.4)),
				button("›", "Later", () => this.pan(0.4)),
				button("−", "Zoom out", () => this.zoom(2)),
				button("+", "Zoom in", () => this.zoom(0.5)),
				all.length > 0 && button("Fit", "Zoom to the requests and file accesses", fit),
				button("All", "Show the whole run", () => this.reset()),
			),
		);
	}

	#paint() {
		if (this.plots.clientWidth <= GUTTER) return;
		const { from_s, to_s } = this.view;
		const edge = (time_s) => formatTick(time_s, (to_s - from_s) / 100, to_s);
		this.#range.value = `${edge(from_s)} to ${edge(to_s)}`;
		paintAxis(new Plot(this.#axis, this.view));
		for (const lane of this.#lanes) {
			if (lane.activities) paintActivities(new Plot(lane.activities, this.view), lane.run);
			const plot = new Plot(lane.canvas, this.view);
			Object.assign(lane, paintWaterfall(plot, lane.run, lane.colour, this.#byLane));
		}
		const sign = this.#lanes.some((lane) => lane.run.sign) ? "~" : "";
		for (const strip of this.#strips) {
			const plot = new Plot(strip.canvas, this.view);
			const count = Math.ceil((plot.width - GUTTER) / strip.binWidth);
			const series = this.#lanes.map(({ run, colour }) => ({
				bins: strip.bins(run.details, this.view, count),
				colour,
			}));
			paintStrip(plot, series, (peak) => (strip.needs === hasAccesses ? sign : "") + strip.format(peak));
		}
	}
}

function laneTitle({ run, colour }) {
	const count = (name, noun) => run[name] > 0 && signOf(figuresByName.get(name), run.signs) + counted(run[name], noun);
	const figures = joined([formatSeconds(run.wall_s), count("requests", "request"), count("file_reads", "file read")], ", ");
	return div(
		"plot-title",
		span(`key ${colour}`),
		runLink(run, run.group.label),
		span("dim", `run ${run.run_id} · ${figures}${run.measure ? ` in phase ${run.measure}` : ""}`),
	);
}

function timelineFooter(runs) {
	const failed = runs.some((run) => run.details.accesses.some((access) => access.failed));
	const network = runs.some((run) => run.details.requests.length > 0);
	const files = runs.some((run) => hasFiles(run.details));
	const both = runs.length > 1 ? " both" : "";
	const cut = runs.filter(({ details }) => details.count < details.all_accesses);
	return [
		div(
			"toolbar",
			legend([
				network && ["setup", "connecting"],
				network && [`wait${both}`, "waiting"],
				(network || files) && [`first${both}`, joined([network && "receiving", files && "reading or writing a file"], ", or ")],
				failed && ["failed", "failed"],
			]),
			span("dim hint", "Drag to zoom · keys + − ← → ↑ ↓ 0"),
		),
		cut.map(({ run_id, details }) =>
			html(
				"p",
				{ class: "warn" },
				`Only the first ${formatCount(details.count)} of run ${run_id}'s ` +
					`${formatCount(details.all_accesses)} requests and file accesses are in this page.`,
			),
		),
	];
}
