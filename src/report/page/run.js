// One run in full, or two on one time axis.

function runFigures(run) {
	return [
		facts("figures", [
			[joined(["time", !run.measured && "unfinished"], ", "), formatSeconds(run.wall_s)],
			...figureFacts(run),
		]),
		run.measure &&
			remark(
				`These figures cover only the measured phase, ${run.measure}. ` +
					"The waterfall and the lists below it cover the whole run.",
			),
	];
}

// Offers the run's repeats, and the typical run of every other case.
function compareMenu(run, other) {
	const candidates = [...report.groups.map((group) => group.typical), ...run.group.runs, other];
	const options = distinct(candidates)
		.filter(
			(candidate) =>
				candidate && candidate !== run && (hasDetails(candidate) || candidate === other),
		)
		.map((candidate) => [candidate, `${candidate.group.label}, run ${candidate.run_id}`]);
	// Arrow keys change a closed menu, so choosing must not leave the page.
	const paired = pairs.find((pair) => pair.runs.some((side) => side.group === run.group));
	const like = options.find(([candidate]) => candidate.group !== run.group && paired?.runs.includes(candidate));
	let chosen = other ?? (like ?? options[0])?.[0];
	const go = () => {
		location.hash = runsHash(run, chosen);
	};
	const menu = chooser("Compare with", options, chosen, (choice) => (chosen = choice));
	return options.length > 0 && div("compare", menu, button("Compare", undefined, go));
}

function runTitle(run) {
	const { group } = run;
	// A value with a placeholder says little until the command fills it in, and that is shown below.
	const filled = Object.entries(group.params).filter(([, value]) => !/\{[\w.]+\}/.test(value));
	const title = joined(
		[joined([group.suite, group.case_name], "/"), paramsText(Object.fromEntries(filled))],
		" ",
	);
	const where = joined([
		`run ${run.run_id}`,
		run.repeat === 0 ? "warm-up" : run.repeat && `repeat ${run.repeat}`,
		batchName(batchesById.get(run.batch_id)),
		group.machine,
		formatDate(run.started_at),
	]);
	return div("title", html("h1", null, title), statusBadge(run), compareMenu(run), remark(where));
}

function runRemarks(run, details) {
	const expected = wentWrong(run) && run.acceptable && " The case expects this.";
	return [
		run.status !== "ok" && html("p", { class: "lead" }, run.sentence, expected),
		run.status === "ok" && run.reason && html("p", { class: "warn" }, capitalised(run.reason)),
		details?.inexact && html("p", { class: "warn" }, capitalised(details.inexact)),
		!details && leftOutRemark(run),
	];
}

function stacksSection({ stacks }) {
	if (!stacks) return undefined;
	const samples = stacks.reduce(
		(sum, stack) => sum + (stack.kind === "sample" ? stack.samples : 0),
		0,
	);
	const render = (stack) => div("", stackBlock(stack, samples));
	const order = (a, b) => (a.kind === "sample") - (b.kind === "sample") || b.samples - a.samples;
	return section("Stacks", undefined, shortList([...stacks].sort(order), 3, render));
}

function phasesSection(run, { phases }) {
	if (!(phases?.length > 1)) return undefined;
	const name = (phase) => [
		phase.phase,
		span("dim", !phase.finished ? " unfinished" : phase.phase === run.measure && " measured"),
	];
	const columns = [
		{ title: "phase", key: (phase) => phase.phase, cell: name, classes: "label" },
		numberColumn("began", (phase) => phase.start_s, formatSeconds),
		numberColumn("time", (phase) => phase.wall_s, formatSeconds),
		...figureColumns(() => run.signs),
	];
	return section("Phases", undefined, new Table("Phases", columns, phases).element);
}

function processSection(run, details) {
	const parts = [
		details.command && codeBlock(details.command),
		facts("pairs", [
			["exit code", run.exit_code?.toString()],
			["signal", run.signal],
			["checksum", run.checksum],
			["origin", details.origin],
			...(details.metrics ?? []).map(({ name, value }) => [name, formatNumber(value)]),
			...(details.info ?? []).map(({ name, value }) => [name, value]),
		]),
		details.command && ["stderr", "stdout"].map((name) => outputBlock(name, details[`${name}_tail`])),
	];
	return (
		parts.some(Boolean) && section(details.command ? "Command" : "Details", undefined, parts)
	);
}

function accessSections(run, details) {
	const none =
		!details.count &&
		remark(run.attribution ? "No requests were seen." : "No requests were captured for this run.");
	if (!hasTimeline(details)) return none;
	const lists = accessLists(details);
	const follow = (view) => lists.forEach((list) => list.follow(view));
	return [
		section("Waterfall", "The whole run", none, new Timeline([run], follow).element),
		byteMapSection(details),
		lists.map((list) => list.element),
	];
}

function runView(run) {
	const details = detailsOf(run);
	const findings = [...run.findings].sort(largestFirst).map((finding) => findingItem(finding));
	return {
		title: `${run.group.label}, run ${run.run_id}`,
		content: [
			runTitle(run),
			runRemarks(run, details),
			runFigures(run),
			details?.crashes &&
				section(
					"Crash",
					undefined,
					shortList(details.crashes, 2, (crash) => div("", crashBlock(crash))),
				),
			breakdownSection(run, details),
			findings.length > 0 && section("Findings", measuredCaption(run), div("list", findings)),
			details && [
				stacksSection(details),
				accessSections(run, details),
				filesSection(details),
				connectionsSection(details),
				phasesSection(run, details),
				processSection(run, details),
			],
			run.group.runs.length > 1 &&
				section("Repeats", undefined, runsTable("Repeats", run.group.runs)),
		],
	};
}

function pairView(runs) {
	const title = `${runs[0].group.label} against ${runs[1].group.label}`;
	const heading = html(
		"h1",
		null,
		runs[0].group.label,
		span("dim", " against "),
		runs[1].group.label,
	);
	const missing = runs.filter((run) => !detailsOf(run));
	const findings = runs.flatMap((run) => run.findings.map((finding) => ({ ...finding, run })));
	const render = (finding) => findingItem(finding, whereLink([finding.run]));
	const drawable = !missing.length && runs.some((run) => hasTimeline(run.details));
	return {
		title,
		content: [
			div("title", heading, compareMenu(...runs)),
			runsTable("Runs", runs),
			missing.map(leftOutRemark),
			breakdownsSection(runs),
			drawable && section("Waterfalls", "The whole runs, on one time axis", new Timeline(runs).element),
			findings.length > 0 &&
				section(
					"Findings",
					undefined,
					div("list", findings.sort(largestFirst).map(render)),
				),
		],
	};
}
