// Which bytes of each object were read, and how often. byte_depths.c works it out.

// Each has its least count of reads, its class and its words.
const DEPTHS = [
	[0, "depth-0", "not read"],
	[1, "depth-1", "once"],
	[2, "depth-2", "twice"],
	[3, "depth-3", "3 to 9 times"],
	[10, "depth-4", "10 times or more"],
];

const depthClass = (depth) => DEPTHS.findLast(([fewest]) => depth >= fewest)[1];
const timesText = (depth) => (depth <= 2 ? DEPTHS[depth][2] : `${formatCount(depth)} times`);
const mappedBytes = (object) => object.size ?? object.end;

function objectBar(object, bins) {
	const shape = ([x, width, depth]) => svg("rect", { x, width, height: 1, class: depthClass(depth) });
	const point = (event) => {
		const box = bar.getBoundingClientRect();
		const bin = Math.min(Math.floor((bins * (event.clientX - box.left)) / box.width), bins - 1);
		const stretch = object.stretches.find(([x, width]) => bin >= x && bin < x + width);
		const [first, width, depth] = stretch ?? [bin, 1, 0];
		const [from, to] = [first, first + width].map((at) => formatBytes((at * mappedBytes(object)) / bins));
		const how = depth ? `read ${timesText(depth)} at most` : "not read";
		showTip(event.clientX, event.clientY, `From ${from} to ${to}: ${how}`);
	};
	const frame = {
		viewBox: `0 0 ${bins} 1`,
		preserveAspectRatio: "none",
		"aria-hidden": "true",
		...pointing(point),
	};
	const bar = svg("svg", frame, object.stretches.map(shape));
	const tick = (share) => span("", share ? formatBytes(share * mappedBytes(object)) : "0");
	return [bar, div("byte-axis dim", [0, 0.25, 0.5, 0.75, 1].map(tick))];
}

function shareText({ size, end, distinct_bytes, is_file }) {
	if (size) return `of ${formatBytes(size)} (${formatNumber((100 * distinct_bytes) / size)}%)`;
	return is_file ? `of the first ${formatBytes(end)}` : "of an unknown size";
}

function objectRow(object, details) {
	const reads = counted(object.reads, object.is_file ? "read" : "request");
	const deepest = greatest(object.stretches.map(([, , depth]) => depth));
	return div(
		"object",
		span("url", shortName(object.name, details)),
		span(
			"dim",
			`${formatBytes(object.distinct_bytes)} ${shareText(object)} in ${reads}`,
			object.repeated_bytes > 0 &&
				span("warn", ` · ${formatBytes(object.repeated_bytes)} read again; some bytes were read ${timesText(deepest)}`),
		),
		objectBar(object, details.byte_map.bins),
	);
}

function byteMapSection(details) {
	if (!details.byte_map) return undefined;
	const { objects, all_objects, whole_objects, plain_files, unplaced } = details.byte_map;
	const other = objects.length ? "other " : "";
	const plain = (group, noun, how) =>
		group && html("p", null, `${counted(group.count, other + noun)} ${how}: ${formatBytes(group.bytes)}.`);
	return section(
		"Bytes",
		"Which parts of each object were read in the whole run, and how often",
		objects.length > 0 && [
			shortList(objects, 8, (object) => objectRow(object, details)),
			legend(DEPTHS.map(([, classes, words]) => [classes, words])),
		],
		all_objects > objects.length &&
			remark(`These are the ${formatCount(objects.length)} most read of ${formatCount(all_objects)}.`),
		plain(whole_objects, "object", "fetched whole, once"),
		plain(plain_files, "file", "read once, from the start and without gaps"),
		unplaced > 0 &&
			remark(`The map leaves out ${counted(unplaced, "response")} without exactly one byte range.`),
	);
}
