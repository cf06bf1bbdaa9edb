// The tables of a run's requests, file accesses, files and connections.

const FILTER_DELAY_MS = 100;

// A URL's scheme, host and port, if it shows them, and the rest.
const splitName = (access, details) => /^(\w+:\/\/[^/]*(?=\/))?(.*)$/s.exec(shortName(access.name, details)).slice(1);

// A narrow screen has room for only the last folder and the name.
function targetColumn(title, details) {
	const cell = (access) => {
		const [server, path] = splitName(access, details);
		const end = path.split("/").slice(-2).join("/");
		return [span("dim", access.verb), " ", span("minor", server, path.slice(0, -end.length)), end];
	};
	return { title, key: (access) => access.name, cell, classes: "url" };
}

const rangeColumn = () =>
	numberColumn("range", (access) => access.range_start, (_, access) => rangeText(access), "range");

function requestColumns(details) {
	const about = (format) => (value, request) => signed(request.exact ? "" : "~", format(value));
	const status = (value, request) =>
		span(request.failed ? "bad" : request.range_ignored ? "warn" : "", formatCount(value));
	const took = (_, request) =>
		span(request.ending && request.failed ? "bad" : "", outcomeText(request));
	return [
		numberColumn("#", (request) => request.seq, formatCount, "dim id minor"),
		numberColumn("sent", (request) => request.start_s, formatSeconds, "minor"),
		targetColumn("request", details),
		rangeColumn(),
		numberColumn("status", (request) => request.http_status, status),
		numberColumn("body", (request) => request.bytes, about(formatBytes)),
		numberColumn("waited", (request) => request.wait_s, about(formatSeconds), "minor"),
		{ ...numberColumn("took", (request) => request.took_s, took), optional: false },
		numberColumn("conn", (request) => request.lane, formatCount, "spare"),
		textColumn("phase", (request) => request.phase, "spare"),
		textColumn("line", (request) => request.site, "spare"),
		textColumn("cache", (request) => request.cache, "spare"),
	];
}

function fileAccessColumns(details) {
	return [
		numberColumn("#", (access) => access.seq, formatCount, "dim id minor"),
		numberColumn("began", (access) => access.start_s, formatSeconds, "minor"),
		targetColumn("access", details),
		rangeColumn(),
		numberColumn("size", (access) => access.bytes, formatBytes),
		numberColumn("took", (access) => access.took_s, formatSeconds),
		textColumn("phase", (access) => access.phase, "spare"),
		textColumn("line", (access) => access.site, "spare"),
	];
}

// Whether each word is the status, or part of the text. A bare number does not mean the server's
// address, or "404" would find every request to port 40412.
function matchesWords(access, words, details) {
	if (!words.length) return true;
	const [server = "", path] = splitName(access, details);
	const text = joined([path, access.verb, access.ending, access.site], " ");
	const matches = (word) => (/^\d+$/.test(word) ? text : server + text).toLowerCase().includes(word);
	return words.every((word) => matches(word) || word === String(access.http_status));
}

// Returns the section, and `follow(view)`, which narrows it to a stretch of time.
function accessList(title, hint, columns, accesses, details) {
	const table = new Table(title, columns, accesses, 15);
	let view = { from_s: -Infinity, to_s: Infinity };
	let timer;
	const apply = () => {
		const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
		table.filter(
			(access) => access.end_s >= view.from_s && access.start_s <= view.to_s && matchesWords(access, words, details),
		);
	};
	const applySoon = () => {
		clearTimeout(timer);
		timer = setTimeout(apply, FILTER_DELAY_MS);
	};
	const search = html("input", {
		type: "search",
		placeholder: hint,
		"aria-label": hint,
		oninput: applySoon,
	});
	const element = section(title, "Only those in the time range that the waterfall shows", table.element);
	element.firstChild.append(search);
	return {
		element,
		follow(changed) {
			view = changed;
			applySoon();
		},
	};
}

// One for each source that the run has.
function accessLists(details) {
	const { requests, fileAccesses } = details;
	return [
		requests.length > 0 &&
			accessList("Requests", "Filter by method, URL or status", requestColumns(details), requests, details),
		fileAccesses.length > 0 &&
			accessList("File accesses", "Filter by path", fileAccessColumns(details), fileAccesses, details),
	].filter(Boolean);
}

function filesSection({ files, all_files }) {
	if (!files) return undefined;
	// A column of nothing but zeros is left out.
	const column = (title, key, format, classes) =>
		numberColumn(title, (file) => file[key] || undefined, format, classes);
	const columns = [
		textColumn("file", (file) => file.path, "url"),
		column("opens", "opens", formatCount, "spare"),
		column("failed opens", "failed_opens", formatCount, "spare"),
		column("reads", "reads", formatCount),
		column("read", "bytes_read", formatBytes),
		column("distinct", "distinct_bytes_read", formatBytes, "minor"),
		column("writes", "writes", formatCount, "minor"),
		column("written", "bytes_written", formatBytes, "minor"),
		column("time", "io_s", formatSeconds, "minor"),
		textColumn("note", (file) => (file.mapped ? "mapped" : undefined), "spare"),
	];
	const which =
		files.length < all_files
			? `The ${formatCount(files.length)} most used of ${formatCount(all_files)}, in the whole run`
			: "In the whole run";
	return section("Data files", which, new Table("Data files", columns, files, 8).element);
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
		textColumn("why it could not be read", (item) => item.opaque_reason, "label"),
	];
	return section(
		"Connections",
		connections.length < all_connections &&
			`The first ${formatCount(connections.length)} of ${formatCount(all_connections)}`,
		new Table("Connections", columns, connections, 8).element,
	);
}
