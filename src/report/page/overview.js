// The first view: trouble, findings and the cases compared, then trends and where it all ran.

// The median as a bar, the spread as a whisker, and each run as a tick.
function timeBar(group, longest_s) {
	if (!isKnown(group.wall_s) || !(longest_s > 0)) return undefined;
	const at = (time_s) => Math.min(Math.max(time_s / longest_s, 0), 1);
	const piece = (classes, from_s, to_s) =>
		html("span", {
			class: classes,
			style: { left: percent(at(from_s)), width: percent(at(to_s) - at(from_s)) },
		});
	const times = group.used?.map((run) => run.wall_s).filter(isKnown) ?? [];
	return html(
		"span",
		{ class: `bar${group.counted ? "" : " uncounted"}`, "aria-hidden": "true" },
		piece("median", 0, group.wall_s),
		group.spread_s > 0 &&
			piece("spread", group.wall_s - group.spread_s, group.wall_s + group.spread_s),
		times.length > 1 && times.slice(0, 50).map((time_s) => piece("sample", time_s, time_s)),
	);
}

// In brackets if no run counts, as in the terminal.
function timeCell(_, group) {
	if (!isKnown(group.wall_s)) return UNKNOWN;
	const { time } = secondsParts(group.wall_s);
	return group.counted ? html("strong", null, time) : span("dim", `(${time})`);
}

function ratioCell(ratio, group) {
	if (!isKnown(ratio)) return "";
	if (group.is_best) return span("good", "best");
	if (group === group.baseline) return formatRatio(ratio);
	const title = report.comparison ? "Show both runs on one time axis" : "Compare it with the fastest run";
	return html("a", { href: runsHash(...contrasted(group)), title }, formatRatio(ratio));
}

function contrasted({ typical, baseline }) {
	return report.comparison ? [baseline.typical, typical] : [typical, baseline.typical];
}

function casesSection() {
	// One combination's selectors and machines stand together, to be compared.
	const combination = (group) => JSON.stringify({ ...group.params, selector: undefined });
	const groups = cases.flatMap((members) => [...groupBy(members, combination).values()].flat());
	// Each suite has a scale of its own, or a slow one would flatten the others' bars.
	const longest_s = new Map(
		[...groupBy(groups, (group) => group.suite)].map(([suite, members]) => [
			suite,
			greatest(members.flatMap((group) => group.used.map((run) => run.wall_s))),
		]),
	);
	const spread = (group) =>
		isKnown(group.wall_s) && secondsParts(group.wall_s, group.spread_s).spread;
	const name = (group) => [group.name, span("params", group.label.slice(group.name.length))];
	const columns = [
		{
			title: "case",
			key: (group) => group.label,
			cell: (group) => runLink(group.typical, name(group)),
			classes: "label",
		},
		{
			title: span("unseen", "time as a bar"),
			cell: (group) => timeBar(group, longest_s.get(group.suite)),
			classes: "bars minor",
		},
		numberColumn("time", (group) => group.wall_s, timeCell),
		{ title: span("unseen", "spread"), cell: spread, classes: "plus-minus dim minor" },
		numberColumn(report.comparison ? "B/A" : "ratio", (group) => group.ratio, ratioCell),
		...figureColumns(),
		{
			title: "runs",
			cell: (group) => span(group.tone, group.statuses),
			classes: "statuses",
		},
	];
	return section(
		"Cases",
		joined([
			"Medians, with their spread and a tick for each run",
			longest_s.size > 1 && "each suite on its own scale",
			report.shared && `all with ${report.shared}`,
		]),
		new Table("Cases", columns, groups).element,
		caveatList(),
	);
}

const MOST_CONTRASTED = 50000; // Requests and file reads of a run. More would make the overview slow to open.

// Of the groups furthest from their baseline, if both have reads to show.
function contrastSection() {
	const reads = (run) => (run.requests ?? 0) + (run.file_reads ?? 0);
	const drawable = ({ typical }) => reads(typical) > 0 && reads(typical) <= MOST_CONTRASTED && hasDetails(typical);
	const gap = (group) => factorOf(group.ratio);
	const [widest] = report.groups
		.filter((group) => gap(group) > 1 && drawable(group) && drawable(group.baseline))
		.sort((a, b) => gap(b) - gap(a));
	const runs = widest && contrasted(widest);
	if (!runs?.every((run) => detailsOf(run).count)) return undefined;
	return section(
		"Contrast",
		`The two runs that differ most (${formatRatio(gap(widest))}), on one time axis`,
		new Timeline(runs).element,
	);
}

function runsTable(label, runs) {
	const columns = [
		{
			...numberColumn(
				"run",
				(run) => run.run_id,
				(id, run) => runLink(run, `${id}`),
			),
			classes: "id",
		},
		textColumn("case", (run) => run.group.label, "label"),
		textColumn("measured", (run) => run.measure && `phase ${run.measure}`, "minor"),
		{
			title: "status",
			key: (run) => run.status,
			cell: (run) => span(run.tone, run.status),
		},
		numberColumn(
			"time",
			(run) => run.wall_s,
			(time_s, run) => span(run.counts ? "" : "dim", formatSeconds(time_s)),
		),
		...figureColumns(),
	];
	return new Table(label, columns, runs, 10).element;
}

function runsSection() {
	const leftOut = report.runs.filter((run) => !hasDetails(run)).length;
	const limits = `${counted(report.most_detailed_runs, "run")} or ${withoutZeros(formatBytes(report.most_detail_bytes))}`;
	return section(
		"Runs",
		leftOut > 0 &&
			`${formatCount(leftOut)} of ${counted(report.runs.length, "run")} have figures only: ` +
				`a page holds the requests, stacks and output of at most ${limits}`,
		runsTable("Runs", report.runs),
	);
}

function batchesSection() {
	const name = (batch) => [batchName(batch), batch.earlier && span("dim", " history")];
	const columns = [
		{ title: "batch", key: (batch) => batch.batch_id, cell: name },
		textColumn("started", (batch) => formatDate(batch.started_at), "minor"),
		textColumn("machine", (batch) => batch.machine, "label"),
		textColumn("CPU", (batch) => batch.cpu, "label minor"),
		numberColumn("cores", (batch) => batch.cores, formatCount),
		numberColumn("memory", (batch) => batch.memory_bytes, formatBytes, "minor"),
		numberColumn("load", (batch) => batch.load, formatNumber, "minor"),
		textColumn("kernel", (batch) => batch.kernel, "label spare"),
		textColumn("commit", (batch) => batch.git_commit?.slice(0, 10), "spare"),
	];
	return section(
		"Batches",
		report.older_batches > 0 &&
			`The history leaves out the database's ${counted(report.older_batches, "oldest batch", "oldest batches")}`,
		new Table("Batches", columns, report.batches, 10).element,
	);
}

const fewOf = (names, noun) => (names.length > 3 ? `${names.length} ${noun}` : names.join(", "));

function overviewView() {
	const batches = report.batches.filter((batch) => !batch.earlier).reverse();
	const title = fewOf(
		distinct(report.groups.map((group) => group.suite ?? group.case_name)),
		report.groups.every((group) => group.suite) ? "suites" : "cases",
	);
	const statuses = [...groupBy(report.runs, (run) => run.status)].map(([status, runs]) => {
		const { tone } = runs.find((run) => !run.acceptable) ?? runs[0];
		// In a comparison, green would read as "no regression".
		const shown = report.comparison && tone === "good" ? "dim" : tone;
		return span(`badge ${shown}`, `${formatCount(runs.length)} ${status}`);
	});
	const where = joined([
		fewOf(batches.map(batchName), "batches"),
		fewOf(distinct(batches.map((batch) => batch.machine).filter(Boolean)), "machines"),
		formatDate(batches.at(-1)?.started_at),
	]);
	return {
		title,
		content: [
			div("title", html("h1", null, title), comparisonBadge(), statuses, remark(where)),
			comparisonSection(),
			troubleSection(),
			findingsSection(),
			casesSection(),
			breakdownsSection(report.groups.map((group) => group.typical), "For each case, in the run closest to its median time"),
			contrastSection(),
			parametersSection(),
			historySection(),
			machinesSection(),
			runsSection(),
			batchesSection(),
		],
	};
}
