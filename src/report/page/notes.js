// What needs attention: crashes and other trouble, doubts about the figures, and findings.

const wentWrong = (run) => run.status !== "ok" && run.status !== "skipped";

// "read concurrency=1 and 2 more", as a link to the first of the runs.
function whereLink(runs) {
	const others = distinct(runs.map((run) => run.group)).length - 1;
	return [runLink(runs[0], runs[0].group.label), others > 0 && ` and ${others} more`];
}

function crashTitle(crash) {
	const cause = joined([crash.signal ?? "Crash", crash.meaning], ": ");
	const address = crash.fault_address && `at ${crash.fault_address}`;
	return joined([cause, address, isKnown(crash.pid) && `in process ${crash.pid}`], " ");
}

function crashBlock(crash) {
	return [
		html("h3", null, crashTitle(crash)),
		crash.backtrace ? codeBlock(crash.backtrace) : remark("No backtrace was taken."),
	];
}

// `samples` is the run's total, for a stack that was sampled.
function stackBlock(stack, samples) {
	const what =
		stack.kind === "sample"
			? `${stack.samples} of ${counted(samples, "sample")}, in`
			: `At the time-out, ${counted(stack.samples, "thread")} of`;
	return [html("h3", null, `${what} process ${stack.pid}`), codeBlock(stack.backtrace)];
}

const outputBlock = (name, tail) =>
	tail?.trim() ? [html("h3", null, `End of ${name}`), tailBlock(tail)] : remark(`Nothing was written to ${name}.`);

function leftOutRemark(run) {
	return remark(
		"This run's requests, stacks and output were left out, to keep the page small. To see them, run: ",
		html("code", null, `netbench report ${run.run_id} -o run.html`),
	);
}

function troubleEvidence(runs) {
	const run = runs.find(hasDetails) ?? runs[0];
	const details = detailsOf(run);
	const some = runs
		.slice(0, 20)
		.map((other, i) => [i > 0 && ", ", runLink(other, `${other.run_id}`)]);
	return div(
		"evidence",
		details
			? [
					details.crashes?.slice(0, 1).map(crashBlock),
					details.stacks
						?.filter((stack) => stack.kind === "timeout")
						.slice(0, 2)
						.map((stack) => stackBlock(stack)),
					details.command && outputBlock("stderr", details.stderr_tail),
				]
			: leftOutRemark(run),
		remark(
			runs.length > 1 ? "Runs " : "Run ",
			some,
			runs.length > some.length && " and more",
			details?.command && [
				" · under a debugger: ",
				html("code", null, `netbench debug ${run.run_id}`),
			],
		),
	);
}

// Runs that went wrong in the same way. The evidence is unpacked only when it is opened.
function troubleItem(runs) {
	const worst = runs.find((run) => !run.acceptable) ?? runs[0];
	const groups = distinct(runs.map((run) => run.group));
	const total = groups.reduce((sum, group) => sum + group.runs.length, 0);
	const count = joined(
		[total > 1 && `${formatCount(runs.length)} of`, counted(total, "run")],
		" ",
	);
	const where = worst.group.label + (groups.length > 1 ? ` and ${groups.length - 1} more` : "");
	const item = html(
		"details",
		{
			class: "note",
			ontoggle: () => item.children.length > 1 || item.append(troubleEvidence(runs)),
		},
		html(
			"summary",
			null,
			statusBadge(worst),
			span("words", html("strong", null, where), " ", worst.sentence),
			span("note-detail dim", joined([count, worst.acceptable && "expected"], ", ")),
		),
	);
	return item;
}

// netbench's own remarks on a group's runs: the broken budgets, or the others.
const remarksOf = (group, breaches) =>
	(group.remarks ?? [])
		.filter((stored) => Boolean(stored.is_breach) === breaches)
		.map(({ run_id, text }) => ({ run: runsById.get(run_id), text: `${capitalised(text)}.` }));

function troubleSection() {
	const kindOf = (run) =>
		JSON.stringify([
			run.status,
			run.crashes?.[0].signature ?? [caseKey(run.group), run.reason],
		]);
	const kinds = [...groupBy(report.runs.filter(wentWrong), kindOf).values()];
	const surprises = (runs) => runs.filter((run) => !run.acceptable).length;
	kinds.sort((a, b) => surprises(b) - surprises(a) || b.length - a.length);
	const breaches = report.groups.flatMap((group) => remarksOf(group, true));
	return (
		kinds.length + breaches.length > 0 &&
		section(
			"Trouble",
			"Runs that went wrong, grouped by cause",
			kinds.length > 0 && shortList(kinds, 6, troubleItem),
			breaches.length > 0 &&
				shortList(breaches, 6, ({ run, text }) =>
					noteItem("bad", "budget", whereLink([run]), text),
				),
		)
	);
}

function noteItem(tone, tag, where, text, detail) {
	const words = span("words", where && [html("strong", null, where), " "], text);
	return div("note", span(`badge ${tone}`, tag), words, detail && span("note-detail", detail));
}

function findingItem(finding, where) {
	const cost =
		finding.seconds_lost > 0
			? `${formatSeconds(finding.seconds_lost)} lost`
			: finding.bytes_wasted > 0 && `${formatBytes(finding.bytes_wasted)} wasted`;
	return noteItem(
		finding.verdict ? "dim" : "warn",
		finding.rule,
		finding.place ? [where, where && ", ", finding.place] : where,
		finding.message,
		!finding.verdict && cost,
	);
}

// A result that may be wrong ranks before any loss, and a verdict after.
const largestFirst = (a, b) =>
	a.rank - b.rank ||
	(b.seconds_lost ?? 0) - (a.seconds_lost ?? 0) ||
	(b.bytes_wasted ?? 0) - (a.bytes_wasted ?? 0);

// Repeats mostly agree, so the run nearest the median speaks for its group.
function findingsSection() {
	const all = report.groups.flatMap(({ typical }) =>
		typical.findings.map((finding) => ({ ...finding, run: typical })),
	);
	const same = [...groupBy(all.sort(largestFirst), (finding) => finding.key).values()];
	const mendable = same.filter(([finding]) => !finding.verdict).length;
	const render = (findings) =>
		findingItem(findings[0], whereLink(findings.map(({ run }) => run)));
	return (
		same.length > 0 &&
		section(
			"Findings",
			"Why it was slow, the largest loss first",
			shortList(same, Math.min(mendable || 2, 4), render),
		)
	);
}

function groupCaveats(group) {
	const median = `a median of ${formatSeconds(group.wall_s)}`;
	const slow = runsById.get(group.slow_first);
	const estimated = group.runs.find((run) => run.requests_exact === 0);
	const skipped = group.runs.find((run) => run.status === "skipped");
	const bound = group.sign === "≥" ? "a lower bound (≥)" : "an estimate (~)";
	return [
		[
			"slow first run",
			slow,
			slow && `The first run took ${formatSeconds(slow.wall_s)}, against ${median}.`,
		],
		[
			"outliers",
			group.outliers && group.typical,
			`${counted(group.outliers, "run")} of ${group.counted} took an unusual time, against ${median}.`,
		],
		["not exact", estimated, `The request count is ${bound}. Open the run to see why.`],
		["skipped", skipped, skipped?.reason],
		["not ranked", group.set_apart && group.typical, capitalised(group.set_apart ?? "")],
		...remarksOf(group, false).map(({ run, text }) => ["remark", run, text]),
	]
		.filter(([, run]) => run)
		.map(([tag, run, text]) => ({ tag, run, text }));
}

function caveatList() {
	const all = report.groups.flatMap(groupCaveats);
	const same = [...groupBy(all, ({ tag, text }) => `${tag}\n${text}`).values()];
	const render = (notes) =>
		noteItem("dim", notes[0].tag, whereLink(notes.map(({ run }) => run)), notes[0].text);
	return same.length > 0 && div("caveats", shortList(same, 3, render));
}
