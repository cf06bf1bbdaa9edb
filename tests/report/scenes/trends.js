// The charts and tables of page.bats's sweep, whose times it set to the batch, times the parameter.
import assert from "node:assert/strict";
import { assertFitsWidth, section, settle, tableRows, visit, withBrowser, withPage } from "../browser.js";

async function timePoints(page, label) {
	await settle(page);
	const points = section(page, label).locator("figure").first().locator("[tabindex]");
	const labels = await points.evaluateAll((all) => all.map((point) => point.ariaLabel));
	return labels.map((text) => text.replace(/ · .*,/, ","));
}

async function lastBatch(page) {
	assert.deepEqual(await timePoints(page, "Parameters"), [
		"reader=a, n=1, 3.00 s",
		"reader=a, n=10, 30.0 s",
		"reader=b, n=1, 3.50 s",
		"reader=b, n=10, 30.5 s",
	]);
	await section(page, "History").getByLabel("machine").selectOption("here");
	await section(page, "History").getByLabel(/^n/).selectOption("10");
	assert.deepEqual(await timePoints(page, "History"), [
		"reader=a, b1 (before), 10.0 s",
		"reader=a, b3 (after), 30.0 s",
		"reader=b, b1 (before), 10.5 s",
		"reader=b, b3 (after), 30.5 s",
	]);
	const [machines] = await tableRows(page, "Machines");
	assert.deepEqual(machines, { case: "nap n=1 reader=a", here: "3.00 s b3", there: "2.00 s b2" });
	const requests = (await tableRows(page, "Cases")).map((row) => row.requests);
	assert.deepEqual(requests, ["~7", "≥7", "7", "–"]);
	await page.setViewportSize({ width: 360, height: 740 });
	await settle(page);
	await assertFitsWidth(page);
}

async function suspectResultFirst(page) {
	const rules = await section(page, "Findings").locator(".badge").allTextContents();
	assert.deepEqual(rules, ["ignored-errors", "serial"]);
}

// Run 12 has what an imported run has: a time, and little else.
async function bareRuns(page) {
	await visit(page, "#run=12");
	assert.doesNotMatch(await page.locator("main").textContent(), /NaN|undefined|null/);
	assert.deepEqual(await page.locator(".figures dd").allTextContents(), ["30.5 s"]);
	await visit(page, "#run=11");
	assert.match(await page.locator(".figures").textContent(), /CPU0\.40 µs/);
	await visit(page, "#run=12,11");
	assert.equal((await tableRows(page, "Runs")).length, 2);
	await visit(page, "#run=99");
	assert.match(await page.locator("h1").textContent(), /No such run/);
}

await withBrowser((browser) =>
	withPage(browser, "report.html", {}, async (page) => {
		await lastBatch(page);
		await suspectResultFirst(page);
		await bareRuns(page);
	}),
);
