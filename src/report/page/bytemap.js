// Which bytes of each object were fetched, and how often.

const MAP_BINS = 500;
const DEEPEST = 3; // Bytes fetched more often look the same.

// A 200 starts at the first byte, whatever range was asked for.
const bodyOffset = (request) => (request.http_status === 200 ? 0 : request.range_start);

function objectSize(request) {
	return request.http_status === 200 && request.complete
		? request.body_bytes
		: request.object_bytes;
}

function describeObject(url, requests) {
	const starts = sortedNumbers(requests, bodyOffset);
	const ends = sortedNumbers(requests, (request) => bodyOffset(request) + request.body_bytes);
	const size = greatest(requests.map(objectSize));
	const object = { url, requests: requests.length, starts, ends, fetched: 0, repeated: 0 };
	sweep(starts, ends, (from, to, depth) => {
		object.fetched += to - from;
		object.repeated += (to - from) * (depth - 1);
	});
	object.size = size >= ends.at(-1) ? size : undefined;
	return object;
}

// A bin takes the count of its most fetched byte, so that a small read still shows.
function objectBar(object) {
	const scale = MAP_BINS / (object.size ?? object.ends.at(-1));
	const bins = new Uint8Array(MAP_BINS);
	sweep(object.starts, object.ends, (from, to, depth) => {
		for (let i = Math.floor(from * scale); i < to * scale; i++)
			bins[i] = Math.max(bins[i], Math.min(depth, DEEPEST));
	});
	const stretches = [];
	for (let first = 0, end; first < MAP_BINS; first = end) {
		for (end = first; bins[end] === bins[first];) end++;
		const shape = { x: first, width: end - first, height: 1, class: `depth-${bins[first]}` };
		if (bins[first]) stretches.push(svg("rect", shape));
	}
	const frame = {
		viewBox: `0 0 ${MAP_BINS} 1`,
		preserveAspectRatio: "none",
		"aria-hidden": "true",
	};
	return svg("svg", frame, stretches);
}

function objectRow(object, details) {
	const share =
		object.size &&
		` of ${formatBytes(object.size)} (${formatNumber((100 * object.fetched) / object.size)}%)`;
	return div(
		"object",
		span("url", shortUrl(object.url, details)),
		span(
			"dim",
			`${formatBytes(object.fetched)}${share ?? " of an unknown size"} in ${counted(object.requests, "request")}`,
			object.repeated > 0 && span("warn", ` · ${formatBytes(object.repeated)} again`),
		),
		objectBar(object),
	);
}

function byteMapSection(details) {
	const reads = details.requests.filter(
		({ method, http_status, body_bytes }) =>
			method === "GET" && (http_status === 200 || http_status === 206) && body_bytes > 0,
	);
	const placed = reads.filter((request) => isKnown(bodyOffset(request)));
	if (!reads.length) return undefined;
	// An object that was fetched whole, once, has nothing to map, and there may be very many.
	const whole = [];
	const objects = [];
	for (const [url, requests] of groupBy(placed, (request) => request.url)) {
		const [first] = requests;
		if (requests.length === 1 && first.body_bytes === objectSize(first)) whole.push(first);
		else objects.push(describeObject(url, requests));
	}
	objects.sort((a, b) => b.repeated - a.repeated || b.fetched - a.fetched);
	const wholeBytes = whole.reduce((sum, request) => sum + request.body_bytes, 0);
	const unplaced = reads.length - placed.length;
	return section(
		"Bytes",
		"Which parts of each object were fetched, and how often",
		objects.length > 0 && [
			shortList(objects, 8, (object) => objectRow(object, details)),
			legend([
				["depth-0", "not fetched"],
				["depth-1", "once"],
				["depth-2", "twice"],
				["depth-3", "more often"],
			]),
		],
		whole.length > 0 &&
			html(
				"p",
				null,
				`${counted(whole.length, objects.length ? "other object" : "object")} fetched whole, once: ${formatBytes(wholeBytes)}.`,
			),
		unplaced > 0 &&
			remark(`Not on the map, for want of a single range: ${counted(unplaced, "response")}.`),
	);
}
