// Where the time and the memory went: by activity, by library and by line.

// The bar is as long as the run's share of `longest_s`.
function activityBar(run, longest_s) {
	const piece = ([activity, words, seconds]) =>
		html("span", {
			class: activity,
			style: { width: percent(seconds / longest_s) },
			...pointing((event) => showTip(event.clientX, event.clientY, `${capitalised(words)}: ${formatSeconds(seconds)}`)),
		});
	return html("span", { class: "activities", "aria-hidden": "true" }, run.time_spent.map(piece));
}

const activityLegend = (runs) =>
	legend([...new Map(runs.flatMap((run) => run.time_spent ?? []).map((row) => [row[1], row])).values()]);

function breakdownSection(run, details) {
	const parts = [
		run.time_spent && [activityBar(run, run.wall_s), activityLegend([run])],
		details?.time_text && html("p", null, capitalised(details.time_text)),
		details?.libraries_text && html("p", null, `CPU time by library: ${details.libraries_text}`),
		details?.lines && textTable("Lines", details.lines, (column) => !column.heading),
		details?.sampling_text && remark(details.sampling_text),
	];
	return parts.some(Boolean) && section("Where the time went", measuredCaption(run), parts);
}

// A bar for each of several runs, on one scale.
function breakdownsSection(runs, caption) {
	const known = runs.filter((run) => run.time_spent);
	const longest_s = greatest(known.map((run) => run.wall_s));
	const row = (run) =>
		div("breakdown", runLink(run, run.group.label), activityBar(run, longest_s), span("dim", formatSeconds(run.wall_s)));
	return (
		known.length > 0 &&
		section("Where the time went", caption, shortList(known, 8, row), activityLegend(known))
	);
}
