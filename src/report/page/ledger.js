// Unpacks a run's accesses (columns.h gives the format), and fits them to the views' pixels.

const DIGITS = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach((letter, value) => {
	DIGITS[letter.charCodeAt(0)] = value;
});

function unpackColumn(packed, count) {
	const values = new Float64Array(count);
	let place = 0;
	const nextToken = () => {
		for (let token = 0, scale = 1; ; scale *= 32) {
			const digit = DIGITS[packed.charCodeAt(place++)];
			token += (digit & 31) * scale;
			if (!(digit >= 32)) return token;
		}
	};
	for (let at = 0, last = 0, step = NaN; place < packed.length; ) {
		const token = nextToken();
		if (token === 0) step = NaN;
		else if (token > 1) step = token % 2 ? (1 - token) / 2 : token / 2 - 1;
		for (let times = token === 1 ? nextToken() : 1; times > 0; times--)
			values[at++] = Number.isNaN(step) ? NaN : (last += step);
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

// Requests and file accesses are numbered apart, as in their views.
function unpackAccesses(details) {
	const texts = unpackTexts(details.texts);
	const columns = {};
	for (const [name, packed] of Object.entries(details.columns))
		columns[name] = unpackColumn(packed, details.count);
	const text = (index) => (index >= 0 ? texts[index] : undefined);
	let [requests, fileAccesses] = [0, 0];
	return Array.from({ length: details.count }, (_, i) => {
		const isFile = columns.file[i] >= 0;
		const start_s = (columns.start_us[i] || 0) / 1e6;
		const wait_s = columns.wait_us[i] / 1e6;
		const took_s = (columns.took_us[i] || 0) / 1e6;
		const end_s = (columns.start_us[i] + columns.took_us[i] || 0) / 1e6;
		return {
			isFile,
			seq: isFile ? ++fileAccesses : ++requests,
			// The waterfall's group of rows: a connection's number, or below 0 a file's.
			lane: isFile ? -1 - columns.file[i] : columns.connection[i] || 0,
			phase: details.phases?.[columns.phase[i]]?.phase,
			protocol: text(columns.protocol[i]),
			verb: text(columns.verb[i]),
			name: text(columns.name[i]),
			site: text(columns.site[i]),
			cache: text(columns.cache[i]),
			ending: text(columns.ending[i]),
			http_status: columns.http_status[i],
			range_start: columns.range_start[i],
			range_bytes: columns.range_bytes[i],
			bytes: columns.bytes[i],
			exact: columns.exact[i] === 1,
			failed: columns.failed[i] === 1,
			range_ignored: columns.range_ignored[i] === 1,
			after_start: columns.after_start[i],
			after_end: columns.after_end[i],
			start_s,
			wait_s,
			took_s,
			answer_s: isFile ? start_s : isKnown(wait_s) ? Math.min(start_s + wait_s, end_s) : end_s,
			end_s,
		};
	});
}

// What the views need of the details, beside the details themselves.
function unpackLedger(details, total_s) {
	const accesses = unpackAccesses(details);
	const last_s = greatest(accesses.map((access) => access.end_s));
	return {
		accesses,
		requests: accesses.filter((access) => !access.isFile),
		fileAccesses: accesses.filter((access) => access.isFile),
		byLane: [...accesses].sort((a, b) => a.isFile - b.isFile || Math.abs(a.lane) - Math.abs(b.lane)),
		connectionsById: new Map(details.connections?.map((item) => [item.connection, item])),
		last_s,
		end_s: Math.max(total_s ?? 0, last_s, 0),
	};
}

// A path, or a URL without the embedded origin, whose port differs from run to run.
function shortName(name, details) {
	const origin = details.origin_url;
	if (name === undefined) return "(encrypted)";
	return origin && name.startsWith(`${origin}/`) ? name.slice(origin.length) : name;
}

function rangeText({ range_start, range_bytes }) {
	if (!isKnown(range_start)) return "";
	return `${range_start}–${isKnown(range_bytes) ? range_start + range_bytes - 1 : ""}`;
}

const outcomeText = (access) => access.ending ?? formatSeconds(access.took_s);

// The most accesses in flight within each of `count` equal parts of the view. Each access tells how
// many there were after its start and after its end, so a part begins with what its last left.
function concurrencyBins({ accesses }, { from_s, to_s }, count) {
	const scale = count / (to_s - from_s);
	// Part 0 is all that came before the view.
	const most = new Float64Array(count + 1);
	const left = new Float64Array(count + 1);
	const latest = new Float64Array(count + 1).fill(-Infinity);
	const note = (time_s, depth, isStart) => {
		const part = Math.max(Math.floor((time_s - from_s) * scale) + 1, 0);
		if (part > count) return;
		most[part] = Math.max(most[part], depth);
		if (time_s < latest[part] || (time_s === latest[part] && !isStart && depth > left[part])) return;
		latest[part] = time_s;
		left[part] = depth;
	};
	for (const access of accesses) {
		note(access.start_s, access.after_start, true);
		note(access.end_s, access.after_end, false);
	}
	for (let part = 1; part <= count; part++) {
		most[part] = Math.max(most[part], left[part - 1]);
		if (latest[part] === -Infinity) left[part] = left[part - 1];
	}
	return most.subarray(1);
}

// Bytes a second. Packets are not stored, so an access's bytes are spread evenly over their arrival.
function throughputBins({ accesses }, { from_s, to_s }, count) {
	const bins = new Float64Array(count);
	const scale = count / (to_s - from_s);
	for (const access of accesses) {
		if (!(access.bytes > 0)) continue;
		const from = (access.answer_s - from_s) * scale;
		const to = Math.max((access.end_s - from_s) * scale, from + 1e-6);
		const rate = (access.bytes * scale) / (to - from);
		for (let i = Math.max(Math.floor(from), 0); i < Math.min(to, count); i++)
			bins[i] += rate * (Math.min(to, i + 1) - Math.max(from, i));
	}
	return bins;
}

// The largest value of the moments in each part of the view. A moment covers the time since the last.
const momentBins = (field) => ({ moments }, { from_s, to_s }, count) => {
	const bins = new Float64Array(count);
	const scale = count / (to_s - from_s);
	moments.forEach((moment, index) => {
		const from = ((moments[index - 1]?.[0] ?? 0) - from_s) * scale;
		for (let i = Math.max(Math.floor(from), 0); i < Math.min((moment[0] - from_s) * scale, count); i++)
			bins[i] = Math.max(bins[i], moment[field]);
	});
	return bins;
};
