// The tables of a run's requests and connections.

const FILTER_DELAY_MS = 100;

function requestColumns(details) {
	const about = (format) => (value, request) => signed(request.exact ? "" : "~", format(value));
	const status = (value, request) => {
		const ignoredRange = value === 200 && isKnown(request.range_start);
		return span(value >= 400 ? "bad" : ignoredRange ? "warn" : "", formatCount(value));
	};
	const took = (_, request) => span(request.complete ? "" : "bad", outcomeText(request));
	const target = (request) => [span("dim", request.method), " ", shortUrl(request.url, details)];
	return [
		numberColumn("#", (request) => request.seq, formatCount, "dim id"),
		numberColumn("sent", (request) => request.start_s, formatSeconds, "minor"),
		{ title: "request", key: (request) => request.url, cell: target, classes: "url" },
		numberColumn(
			"range",
			(request) => request.range_start,
			(_, request) => rangeText(request),
			"minor",
		),
		numberColumn("status", (request) => request.http_status, status),
		numberColumn("body", (request) => request.body_bytes, about(formatBytes)),
		numberColumn("waited", (request) => request.wait_s, about(formatSeconds), "minor"),
		{ ...numberColumn("took", (request) => request.took_s, took), optional: false },
		numberColumn("conn", (request) => request.connection, formatCount, "spare"),
		textColumn("phase", (request) => request.phase, "spare"),
		textColumn("cache", (request) => request.cache, "spare"),
	];
}

// Returns the section, and `follow(view)`, which narrows it to a stretch of time.
function requestList(details) {
	const table = new Table("Requests", requestColumns(details), details.requests, 15);
	let view = { from_s: -Infinity, to_s: Infinity };
	let timer;
	const apply = () => {
		const text = search.value.trim();
		const isStatus = /^[1-5]\d\d$/.test(text);
		const matches = (request) =>
			isStatus ? request.http_status === Number(text) : (request.url ?? "").includes(text);
		table.filter(
			(request) =>
				request.end_s >= view.from_s && request.start_s <= view.to_s && matches(request),
		);
	};
	const applySoon = () => {
		clearTimeout(timer);
		timer = setTimeout(apply, FILTER_DELAY_MS);
	};
	const hint = "Filter by URL or status";
	const search = html("input", {
		type: "search",
		placeholder: hint,
		"aria-label": hint,
		oninput: applySoon,
	});
	const element = section("Requests", "Those in the waterfall's view", table.element);
	element.firstChild.append(search);
	return {
		element,
		follow(changed) {
			view = changed;
			applySoon();
		},
	};
}

function connectionsSection({ connections, all_connections }) {
	if (!connections) return undefined;
	const peer = (item) =>
		joined([!item.peer?.includes(item.server_name) && item.server_name, item.peer]);
	const protocol = (item) => joined([item.protocol, item.tls, item.internal && "internal"]);
	const columns = [
		numberColumn("#", (item) => item.connection, formatCount, "dim id"),
		textColumn("peer", peer, "label"),
		textColumn("protocol", protocol, "minor"),
		numberColumn("opened", (item) => item.start_s, formatSeconds, "spare"),
		numberColumn("connect", (item) => item.connect_s, formatSeconds, "minor"),
		numberColumn("TLS", (item) => item.handshake_s, formatSeconds, "minor"),
		numberColumn("down", (item) => item.wire_bytes_down, formatBytes),
		numberColumn("up", (item) => item.wire_bytes_up, formatBytes),
		numberColumn("resent", (item) => item.retransmits, formatCount, "spare"),
		textColumn("not read because", (item) => item.opaque_reason, "label"),
	];
	return section(
		"Connections",
		connections.length < all_connections &&
			`The first ${formatCount(connections.length)} of ${formatCount(all_connections)}`,
		new Table("Connections", columns, connections, 8).element,
	);
}
