// Time and any other figure against a parameter, across batches, and across machines.
//
// A chart's points each have a group, an `x`, and `traits`: a Map of the parameters and machine by
// which they differ. One trait picks the line; each other that varies gets a menu.

const isNumeric = (text) => typeof text === "string" && text.trim() !== "" && isKnown(Number(text));
const traitValues = (points, name) => distinct(points.map((point) => point.traits.get(name)));

function traitsOf(group, without) {
	const traits = new Map([["machine", group.machine], ...Object.entries(group.params)]);
	traits.delete(without);
	return traits;
}

function chartPair(points, lineTrait, axis, second) {
	const lines = [...groupBy(points, (point) => point.traits.get(lineTrait))];
	const name = (value) => lineTrait && `${lineTrait}=${value ?? UNKNOWN}`;
	const chart = (quantity) => {
		const place = (point) => ({
			...point,
			y: quantity.y(point.group),
			spread: quantity.spread(point.group),
		});
		return lineChart(
			lines.map(([value, members]) => ({ name: name(value), points: members.map(place) })),
			axis,
			quantity,
		);
	};
	return [
		div("charts", [figuresByName.get("wall_s"), second].map(chartedFigure).map(chart)),
		lineTrait &&
			legend(lines.map(([value], index) => [`stroke ${seriesClass(index)}`, name(value)])),
	];
}

// Returns the menus, which redraw `charts`.
function explore({ points, axis }, charts) {
	const names = distinct(points.flatMap((point) => [...point.traits.keys()]));
	const varying = names.filter((name) => traitValues(points, name).length > 1);
	const isWord = (name) => !traitValues(points, name).every(isNumeric);
	const lineTrait = ["selector", "reader"].find((name) => varying.includes(name)) ?? varying.find(isWord) ?? varying[0];
	const chosen = new Map(
		varying
			.filter((name) => name !== lineTrait)
			.map((name) => [name, points[0].traits.get(name)]),
	);
	let second = figuresByName.get("memory_bytes");
	const draw = () => {
		const shown = points.filter((point) =>
			[...chosen].every(([name, value]) => point.traits.get(name) === value),
		);
		replaceContent(
			charts,
			shown.length
				? chartPair(shown, lineTrait, axis, second)
				: remark("No run has this combination."),
		);
	};
	draw();
	const menus = [...chosen].map(([name, first]) =>
		chooser(
			name,
			traitValues(points, name).map((value) => [value, value ?? UNKNOWN]),
			first,
			(value) => {
				chosen.set(name, value);
				draw();
			},
		),
	);
	const measured = report.figures.filter(
		({ name }) => name !== "wall_s" && points.some((point) => point.group[name] > 0),
	);
	const options = measured.map((figure) => [figure, figure.heading]);
	const choose = (figure) => {
		second = figure;
		draw();
	};
	return [menus, options.length > 1 && chooser("Second figure", options, second, choose)];
}

// `subjects` are {title, points, axis}; a menu picks one.
function chartSection(title, caption, subjects) {
	if (!subjects.length) return undefined;
	const menus = div("menus");
	const charts = div("");
	const choose = (subject) => replaceContent(menus, explore(subject, charts));
	choose(subjects[0]);
	if (subjects.length === 1)
		return section(title, `${caption}: ${subjects[0].title}`, menus, charts);
	const menu = chooser(
		"Show",
		subjects.map((subject) => [subject, subject.title]),
		subjects[0],
		choose,
	);
	return section(title, caption, div("menus", menu, menus), charts);
}

function sweepsOf(groups) {
	const names = distinct(groups.flatMap((group) => Object.keys(group.params)));
	return names
		.filter((name) => name !== "selector")
		.flatMap((name) => {
			const points = groups
				.filter((group) => group.counted && isNumeric(group.params[name]))
				.map((group) => ({
					group,
					x: Number(group.params[name]),
					traits: traitsOf(group, name),
					label: `${name}=${group.params[name]}`,
					href: runsHash(group.typical),
				}));
			if (distinct(points.map((point) => point.x)).length < 2) return [];
			return {
				title: `${groups[0].name} by ${name}`,
				points,
				axis: { title: name, format: formatNumber },
			};
		});
}

const parametersSection = () =>
	chartSection("Parameters", "Medians, with their spread", cases.flatMap(sweepsOf));

// Each batch's medians, oldest first. An imported batch may be older than its id suggests.
function batchMedians() {
	const byDate = (a, b) =>
		textOrder.compare(a.started_at ?? "", b.started_at ?? "") || a.batch_id - b.batch_id;
	return [...report.batches]
		.sort(byDate)
		.flatMap((batch) => batch.groups.map((group) => ({ batch, group })));
}

const combinationKey = (group) => caseKey(group) + JSON.stringify(group.params);
const caseName = (group) => casesByKey.get(caseKey(group))[0].name;

function historyOf(medians) {
	const repeats = groupBy(medians, ({ group }) => combinationKey(group) + group.machine);
	if (repeats.size === medians.length) return [];
	const batches = distinct(medians.map(({ batch }) => batch));
	const points = medians.map(({ batch, group }) => ({
		group,
		x: batches.indexOf(batch),
		traits: traitsOf(group),
		label: joined([
			batchName(batch),
			formatDate(batch.started_at),
			batch.git_commit?.slice(0, 10),
		]),
		href: runsById.has(group.typical) ? runsHash(runsById.get(group.typical)) : undefined,
	}));
	const axis = {
		title: "batch, oldest first",
		even: true,
		format: (x) => batches[x].label?.slice(0, 14) ?? batchName(batches[x]),
	};
	// The menus start at the first point's combination, which should be a current one.
	points.sort((a, b) => b.x - a.x);
	return { title: caseName(medians[0].group), points, axis };
}

function historySection() {
	const byCase = groupBy(batchMedians(), ({ group }) => caseKey(group));
	return chartSection(
		"History",
		"Medians across batches",
		[...byCase.values()].flatMap(historyOf),
	);
}

function machineColumn(machine) {
	const time_s = (row) => row.latest.get(machine)?.group.wall_s;
	const cell = (row) => {
		const entry = row.latest.get(machine);
		if (!isKnown(time_s(row))) return span("dim", UNKNOWN);
		const longest_s = greatest([...row.latest.values()].map(({ group }) => group.wall_s));
		const { time, spread } = secondsParts(time_s(row), entry.group.spread_s);
		const words = div("", time, " ", span("dim", joined([spread, `b${entry.batch.batch_id}`])));
		return [words, timeBar(entry.group, longest_s)];
	};
	return { title: machine ?? "unknown", key: time_s, cell, classes: "machine" };
}

function machinesSection() {
	const medians = batchMedians();
	const machines = distinct(medians.map(({ group }) => group.machine));
	const rows = [...groupBy(medians, ({ group }) => combinationKey(group)).values()]
		.map((entries) => ({
			label: joined([caseName(entries[0].group), paramsText(entries[0].group.params)], " "),
			latest: new Map(entries.map((entry) => [entry.group.machine, entry])),
		}))
		.filter((row) => row.latest.size > 1);
	if (!rows.length) return undefined;
	const columns = [
		textColumn("case", (row) => row.label, "label"),
		...machines.map(machineColumn),
	];
	return section(
		"Machines",
		"Median time in each machine's latest batch",
		new Table("Machines", columns, rows).element,
	);
}
