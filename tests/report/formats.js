// Holds the page's format.js to the terminal. The argument is the path of print_formats.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const source = readFileSync(new URL("../../src/report/page/format.js", import.meta.url), "utf8");
const page = runInNewContext(`${source};
	({ formatSeconds, secondsParts, formatBytes, formatNumber, formatCount, formatRatio })`);

function asThePagePrints(value) {
	const size = Math.abs(value);
	const { time, spread } = page.secondsParts(value, size / 8);
	return [
		page.formatSeconds(value),
		value === 0 ? time : `${time} ${spread}`,
		page.formatBytes(value).replace("–", "-"),
		page.formatNumber(value),
		page.formatCount(size),
		page.formatRatio(size),
	].join("|");
}

// The edges between units and precisions, and exact halves, at every magnitude.
const digits = [1, 1.005, 1.015, 1.125, 1.195, 1.375, 2.5, 3.5995, 3.6, 7.77777, 9.994, 9.995, 9.996];
const values = [0];
for (let power = -9; power <= 15; power++)
	for (const lead of digits) values.push(Number(`${lead}e${power}`), Number(`-${lead}e${power}`));

const terminal = execFileSync(process.argv[2], { input: values.join("\n"), encoding: "utf8" });
const lines = terminal.trimEnd().split("\n");
assert.equal(lines.length, values.length);
values.forEach((value, i) => assert.equal(asThePagePrints(value), lines[i]));
