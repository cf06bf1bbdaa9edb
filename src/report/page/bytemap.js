// Which bytes of each object were read, and how often. byte_depths.c works it out.

function objectBar({ stretches }, bins) {
	const frame = { viewBox: `0 0 ${bins} 1`, preserveAspectRatio: "none", "aria-hidden": "true" };
	const shape = ([x, width, depth]) => svg("rect", { x, width, height: 1, class: `depth-${depth}` });
	return svg("svg", frame, stretches.map(shape));
}

function shareText({ size, end, distinct_bytes, is_file }) {
	if (size) return `of ${formatBytes(size)} (${formatNumber((100 * distinct_bytes) / size)}%)`;
	return is_file ? `of the first ${formatBytes(end)}` : "of an unknown size";
}

function objectRow(object, details) {
	const reads = counted(object.reads, object.is_file ? "read" : "request");
	return div(
		"object",
		span("url", shortName(object.name, details)),
		span(
			"dim",
			`${formatBytes(object.distinct_bytes)} ${shareText(object)} in ${reads}`,
			object.repeated_bytes > 0 && span("warn", ` · ${formatBytes(object.repeated_bytes)} again`),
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
		"Which parts of each object were read, and how often",
		objects.length > 0 && [
			shortList(objects, 8, (object) => objectRow(object, details)),
			legend([
				["depth-0", "not read"],
				["depth-1", "once"],
				["depth-2", "twice"],
				["depth-3", "more often"],
			]),
		],
		all_objects > objects.length &&
			remark(`These are the ${formatCount(objects.length)} most read of ${formatCount(all_objects)}.`),
		plain(whole_objects, "object", "fetched whole, once"),
		plain(plain_files, "file", "read once, from the start and without gaps"),
		unplaced > 0 &&
			remark(`Not on the map, for want of a single range: ${counted(unplaced, "response")}.`),
	);
}
