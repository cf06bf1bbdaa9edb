// The report's data (outline.c and details.c write it), linked up for the views.
//
// A group is the runs of one case and combination on one machine. Its medians, and which runs count
// toward them, come from the code that makes the terminal's table. So do a group's or a run's
// `tone` and `signs`.

function readJson(id) {
	const element = document.getElementById(id);
	return element ? JSON.parse(element.textContent) : undefined;
}

const report = readJson("outline");
const runsById = new Map(report.runs.map((run) => [run.run_id, run]));
const batchesById = new Map(report.batches.map((batch) => [batch.batch_id, batch]));

const caseKey = (group) => JSON.stringify([group.suite, group.case_name]);
const paramsText = (params) =>
	Object.entries(params)
		.map((pair) => pair.join("="))
		.join(" ");

const batchName = (batch) => joined([`b${batch.batch_id}`, batch.label && `(${batch.label})`], " ");

for (const group of report.groups) {
	group.runs = group.run_ids.map((id) => runsById.get(id));
	group.used = group.counted ? group.runs.filter((run) => run.counts) : group.runs;
	group.typical = runsById.get(group.typical);
	for (const run of group.runs) run.group = group;
}

const casesByKey = groupBy(report.groups, caseKey);
const cases = [...casesByKey.values()];

// A group's `ratio` is to its `baseline`: the same case on side A of a comparison, or else the fastest.
for (const group of report.groups) {
	group.baseline = report.groups[group.fastest];
	if (report.comparison) Object.assign(group, { baseline: undefined, ratio: undefined, is_best: false });
}
for (const pair of report.comparison?.pairs ?? []) {
	pair.runs = pair.run_ids.map((id) => runsById.get(id));
	const [a, b] = pair.runs.map((run) => run.group);
	if (a !== b) Object.assign(b, { baseline: a, ratio: pair.ratio });
}

const hasDetails = (run) => document.getElementById(`details-${run.run_id}`) !== null;

// Parsed on first use; undefined if they were left out of the page.
function detailsOf(run) {
	if (run.details || !hasDetails(run)) return run.details;
	const details = readJson(`details-${run.run_id}`);
	run.details = { ...details, ...unpackLedger(details, run.total_s) };
	return run.details;
}

const runsHash = (...runs) => `#run=${runs.map((run) => run.run_id).join(",")}`;
const runLink = (run, text = `run ${run.run_id}`) => html("a", { href: runsHash(run) }, text);
const measuredCaption = (run) => (run.measure ? `In the measured phase, ${run.measure}` : undefined);
const statusBadge = (run) => span(`badge ${run.tone}`, run.status);
