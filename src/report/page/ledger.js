// Unpacks a run's requests (columns.h gives the format), and works out what the views draw.

function unpackColumn(packed, count) {
	const values = new Float64Array(count);
	let last = 0;
	let at = 0;
	for (const item of packed) {
		const repeated = Array.isArray(item);
		const step = repeated ? item[0] : item;
		for (let times = repeated ? item[1] : 1; times > 0; times--)
			values[at++] = step === null ? NaN : (last += step);
	}
	return values;
}

function unpackTexts(packed) {
	const texts = [];
	let text = "";
	for (let i = 0; i < packed.length; i += 3) {
		text = text.slice(0, packed[i]) + packed[i + 2] + text.slice(text.length - packed[i + 1]);
		texts.push(text);
	}
	return texts;
}

// A request that never ended lasts, on the page, until `end_s`.
function unpackRequests(details, end_s) {
	const texts = unpackTexts(details.texts);
	const columns = {};
	for (const [name, packed] of Object.entries(details.columns))
		columns[name] = unpackColumn(packed, details.count);
	const text = (index) => (index >= 0 ? texts[index] : undefined);
	return Array.from({ length: details.count }, (_, i) => {
		const start_s = (columns.start_us[i] || 0) / 1e6;
		const wait_s = columns.wait_us[i] / 1e6;
		const took_s = columns.took_us[i] / 1e6;
		const last_s = Math.max(start_s, isKnown(took_s) ? start_s + took_s : (end_s ?? 0));
		return {
			seq: i + 1,
			connection: columns.connection[i] || 0,
			phase: details.phases?.[columns.phase[i]]?.phase,
			protocol: text(columns.protocol[i]),
			method: text(columns.method[i]),
			url: text(columns.url[i]),
			cache: text(columns.cache[i]),
			http_status: columns.http_status[i],
			range_start: columns.range_start[i],
			range_bytes: columns.range_bytes[i],
			object_bytes: columns.object_bytes[i],
			body_bytes: columns.body_bytes[i],
			complete: columns.complete[i] === 1,
			exact: columns.exact[i] === 1,
			failed: columns.complete[i] !== 1 || columns.http_status[i] >= 400,
			start_s,
			wait_s,
			took_s,
			answer_s: isKnown(wait_s) ? Math.min(start_s + wait_s, last_s) : last_s,
			end_s: last_s,
		};
	});
}

// The URL without the embedded origin, whose port differs from run to run.
function shortUrl(url, details) {
	const origin = details.origin_url;
	if (url === undefined) return "(encrypted)";
	return origin && url.startsWith(`${origin}/`) ? url.slice(origin.length) : url;
}

function rangeText({ range_start, range_bytes }) {
	if (!isKnown(range_start)) return "";
	return `${range_start}–${isKnown(range_bytes) ? range_start + range_bytes - 1 : ""}`;
}

function outcomeText(request) {
	if (request.complete) return formatSeconds(request.took_s);
	return isKnown(request.wait_s) ? "cut short" : "unanswered";
}

// Walks sorted starts and ends, calling back with each stretch and how many intervals cover it.
function sweep(starts, ends, onStretch) {
	let depth = 0;
	let from = starts[0];
	for (let opened = 0, closed = 0; closed < ends.length;) {
		const opens = opened < starts.length && starts[opened] < ends[closed];
		const to = opens ? starts[opened++] : ends[closed++];
		if (depth > 0 && to > from) onStretch(from, to, depth);
		depth += opens ? 1 : -1;
		from = to;
	}
}

const sortedNumbers = (items, value) => new Float64Array(items.map(value)).sort();

// The most requests in flight within each of `count` equal parts of the view.
function concurrencyBins({ starts, ends }, { from_s, to_s }, count) {
	const bins = new Float64Array(count);
	const scale = count / (to_s - from_s);
	sweep(starts, ends, (from, to, depth) => {
		const end = Math.min((to - from_s) * scale, count);
		for (let i = Math.max(Math.floor((from - from_s) * scale), 0); i < end; i++)
			bins[i] = Math.max(bins[i], depth);
	});
	return bins;
}

// Body bytes a second. Packets are not stored, so each body is spread evenly over its arrival.
function throughputBins({ requests }, { from_s, to_s }, count) {
	const bins = new Float64Array(count);
	const scale = count / (to_s - from_s);
	for (const request of requests) {
		if (!(request.body_bytes > 0)) continue;
		const from = (request.answer_s - from_s) * scale;
		const to = Math.max((request.end_s - from_s) * scale, from + 1e-6);
		const rate = (request.body_bytes * scale) / (to - from);
		for (let i = Math.max(Math.floor(from), 0); i < Math.min(to, count); i++)
			bins[i] += rate * (Math.min(to, i + 1) - Math.max(from, i));
	}
	return bins;
}
