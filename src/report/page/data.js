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

// Rivals are the groups of one case; or all of them, where each case has just one.
for (const groups of cases.length === report.groups.length ? [report.groups] : cases) {
	const rivals = groups.filter((group) => group.counted && group.wall_s > 0);
	const fastest = rivals.reduce((a, b) => (b.wall_s < a.wall_s ? b : a), rivals[0]);
	for (const group of rivals.length > 1 ? rivals : [])
		Object.assign(group, { fastest, ratio: group.wall_s / fastest.wall_s });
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
const statusBadge = (run) => span(`badge ${run.tone}`, run.status);
