// A line chart in SVG, redrawn to its width.

const SERIES_COLOURS = 8;
const LOG_SPAN = 16; // Values on the x axis that span this factor get a logarithmic scale.
const LOG_Y_SPAN = 100;
const REACH = 24; // How far from a dot, in pixels, the pointer may be.
const CHART = { height: 230, left: 58, right: 18, top: 10, bottom: 40 };

const seriesClass = (index) =>
	`series-${index % SERIES_COLOURS}${index >= SERIES_COLOURS ? " dashed" : ""}`;

function scaleOf(low, high, from, to, logarithmic) {
	const warp = logarithmic ? Math.log : (value) => value;
	const extent = warp(high) - warp(low);
	return (value) => from + (to - from) * (extent ? (warp(value) - warp(low)) / extent : 0.5);
}

// From zero, unless the values span so much that the small ones would merge.
function valueAxis(points) {
	const low = least(points.map((point) => point.y));
	const high = greatest(points.map((point) => point.y + (point.spread ?? 0))) || 1;
	const logarithmic = low > 0 && high / low >= LOG_Y_SPAN;
	let ticks = [];
	if (logarithmic) {
		for (let power = Math.floor(Math.log10(low)); !(ticks.at(-1) >= high); power++)
			ticks.push(10 ** power);
	} else {
		const step = roundStep(high / 5);
		ticks = Array.from({ length: Math.ceil(high / step) + 1 }, (_, i) => i * step);
	}
	const bottom = CHART.height - CHART.bottom;
	return {
		ticks,
		logarithmic,
		at: scaleOf(ticks[0], ticks.at(-1), bottom, CHART.top, logarithmic),
	};
}

// Ticks stand at the values that were measured, as many as have room.
function placeAxis(points, axis, width) {
	const values = distinct(points.map((point) => point.x)).sort((a, b) => a - b);
	const logarithmic = !axis.even && values[0] > 0 && values.at(-1) / values[0] >= LOG_SPAN;
	const at = scaleOf(values[0], values.at(-1), CHART.left + 16, width - CHART.right, logarithmic);
	const room = 7 * greatest(values.map((value) => axis.format(value).length)) + 10;
	const ticks = [];
	for (const value of values)
		if (!ticks.length || at(value) - at(ticks.at(-1)) >= room) ticks.push(value);
	return { ticks, logarithmic, at };
}

function pointTip(dots, quantity) {
	const entry = ({ line, point }) =>
		div("", html("strong", null, quantity.format(point.y)), line.name && ` ${line.name}`);
	return [dots.map(entry), div("dim", dots[0].point.label)];
}

function drawDot(dot, y, quantity) {
	const { point, line, cx, cy } = dot;
	const low = Math.max(point.y - point.spread, y.ticks[0]);
	const onfocus = () => {
		const box = mark.getBoundingClientRect();
		showTip(box.right, box.bottom, pointTip([dot], quantity));
	};
	const mark = svg(
		point.href ? "a" : "g",
		{
			href: point.href,
			tabindex: 0,
			role: point.href ? undefined : "img",
			"aria-label": joined([line.name, point.label, quantity.format(point.y)], ", "),
			onfocus,
			onblur: hideTip,
		},
		svg("circle", { cx, cy, r: 3.5 }),
	);
	return [
		point.spread > 0 &&
			svg("path", {
				class: "whisker",
				d: `M${cx} ${y.at(low)}V${y.at(point.y + point.spread)}`,
			}),
		mark,
	];
}

// The pointer means the nearest dot, and those that hide under it. A finger cannot hover, so its
// first tap on a dot only shows the value, and a second opens the run.
function pointerHandlers(dots, quantity) {
	let tapped;
	let isTouch = false;
	const dotsAt = (event) => {
		const box = event.currentTarget.getBoundingClientRect();
		const away = (dot, x = event.clientX - box.left, y = event.clientY - box.top) =>
			Math.hypot(dot.cx - x, dot.cy - y);
		const near = dots.filter((dot) => away(dot) <= REACH).sort((a, b) => away(a) - away(b));
		return near.filter((dot) => away(dot, near[0].cx, near[0].cy) < 2);
	};
	const point = (event) => {
		const found = dotsAt(event);
		event.currentTarget.classList.toggle("pointing", Boolean(found[0]?.point.href));
		if (found.length) showTip(event.clientX, event.clientY, pointTip(found, quantity));
		else hideTip();
		return found[0];
	};
	return {
		...pointing(point),
		onpointerdown: (event) => (isTouch = event.pointerType === "touch"),
		onclick: (event) => {
			if (event.target.closest("a")) return; // By the keyboard.
			const dot = point(event);
			if (dot?.point.href && (!isTouch || dot === tapped)) location.hash = dot.point.href;
			tapped = dot;
		},
	};
}

function drawChart(lines, axis, quantity, width) {
	const points = lines.flatMap((line) => line.points);
	const x = placeAxis(points, axis, width);
	const y = valueAxis(points);
	const dotsOf = new Map(
		lines.map((line) => [
			line,
			line.points.map((point) => ({ line, point, cx: x.at(point.x), cy: y.at(point.y) })),
		]),
	);
	const text = (atX, atY, anchor, content) =>
		svg("text", { x: atX, y: atY, "text-anchor": anchor }, content);
	const path = (line) =>
		`M${dotsOf.get(line).map(({ cx, cy }) => `${cx} ${cy}`).join("L")}`;
	const scales = joined([x.logarithmic && "across", y.logarithmic && "up"], " and ");
	return svg(
		"svg",
		{
			width,
			height: CHART.height,
			role: "group",
			"aria-label": `${quantity.title} by ${axis.title}`,
			...pointerHandlers([...dotsOf.values()].flat(), quantity),
		},
		y.ticks.map((tick) => [
			svg("path", {
				class: "grid",
				d: `M${CHART.left} ${Math.round(y.at(tick)) + 0.5}H${width}`,
			}),
			text(
				CHART.left - 8,
				y.at(tick) + 4,
				"end",
				tick ? withoutZeros(quantity.format(tick)) : "0",
			),
		]),
		x.ticks.map((tick) => text(x.at(tick), CHART.height - 22, "middle", axis.format(tick))),
		text(
			(CHART.left + width) / 2,
			CHART.height - 4,
			"middle",
			joined([axis.title, scales && `log scale ${scales}`]),
		),
		lines.map(
			(line, index) =>
				line.points.length > 0 &&
				svg(
					"g",
					{ class: seriesClass(index) },
					svg("path", { class: "line", d: path(line) }),
					dotsOf.get(line).map((dot) => drawDot(dot, y, quantity)),
				),
		),
	);
}

// `lines` are {name, points: [{x, y, spread, label, href}]}. `axis` and `quantity` each have a
// title and a format, for x and y. Without a known value there is no chart.
function lineChart(lines, axis, quantity) {
	const known = lines.map(({ name, points }) => ({
		name,
		points: points.filter((point) => isKnown(point.y)).sort((a, b) => a.x - b.x),
	}));
	if (!known.some((line) => line.points.length)) return undefined;
	const frame = div("chart");
	onWidth(frame, (width) => replaceContent(frame, drawChart(known, axis, quantity, width)));
	return html("figure", null, html("figcaption", null, quantity.title), frame);
}
