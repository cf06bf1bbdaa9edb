// The table of figures (record/figures.h), as columns, facts and charts.

const UNIT_FORMATS = [formatSeconds, formatShare, formatCount, formatBytes]; // As enum unit.
const figuresByName = new Map(report.figures.map((figure) => [figure.name, figure]));

// `signs` are a run's or a group's: by basis, "≥" before a lower bound and "~" before an estimate.
const signOf = (figure, signs) => signs?.[figure.basis] ?? "";
const figureText = (figure, value, signs) => signed(signOf(figure, signs), UNIT_FORMATS[figure.unit](value));

// Those that the terminal's table would have, for these groups, runs or phases.
function figureColumns(signsOf = (row) => row.signs) {
	const column = (figure) =>
		numberColumn(
			figure.heading,
			(row) => row[figure.name],
			(value, row) => figureText(figure, value, signsOf(row)),
			figure.is_spare ? "spare" : "minor",
		);
	return report.figures.filter((figure) => figure.has_column).map(column);
}

// Of one run: every figure with a rank, unless it is a 0 that no other run makes worth seeing.
const figureFacts = (run) =>
	report.figures
		.filter((figure) => figure.has_column || (figure.rank > 0 && run[figure.name] > 0))
		.map((figure) => [figure.heading, figureText(figure, run[figure.name], run.signs)]);

const chartedFigure = (figure) => ({
	title: capitalised(figure.heading),
	format: UNIT_FORMATS[figure.unit],
	y: (group) => group[figure.name],
	spread: (group) => (figure.name === "wall_s" ? group.spread_s : undefined),
});
