// Two selectors: what `netbench compare` says of each case (verdicts.c writes it).

const pairs = report.comparison?.pairs ?? [];

function pairNotes([index, pair]) {
	const label = report.comparison.times.rows[index][0].text;
	const note = (tone, tag) => (text) =>
		noteItem(tone, tag, html("a", { href: runsHash(...pair.runs) }, label), capitalised(text));
	return [
		...pair.troubles.map(note(pair.regressed ? "bad" : "warn", "trouble")),
		...[pair.sentence].filter(Boolean).map(note(pair.tone || "dim", "why")),
		...pair.findings.map(note("dim", "finding")),
	];
}

function comparisonSection() {
	if (!report.comparison) return report.not_compared && remark(`${report.not_compared}.`);
	const { headline, tone, advice, differences, times, figures } = report.comparison;
	const link = (row, text) =>
		html("a", { href: runsHash(...pairs[row].runs), title: "Show both runs on one time axis" }, text);
	const worstFirst = ([, a], [, b]) => !a.regressed - !b.regressed || factorOf(b.ratio) - factorOf(a.ratio);
	const notes = [...pairs.entries()].sort(worstFirst).flatMap(pairNotes);
	return section(
		"Comparison",
		undefined,
		html("p", { class: `lead ${tone}` }, headline),
		textTable("Times", times, (column) => column.is_spare, link),
		advice && remark(`To be sure, ${advice}`),
		notes.length > 0 && div("caveats", shortList(notes, 6, (note) => note)),
		differences.length > 0 && remark(`From A to B: ${differences.join("; ")}.`),
		figures && html("h3", null, "The other figures, from A to B"),
		figures && textTable("Figures", figures, (_, index) => index > 2, link),
	);
}

function comparisonBadge() {
	const regressed = pairs.filter((pair) => pair.regressed).length;
	return regressed > 0 && span("badge bad", `${formatCount(regressed)} regressed`);
}
