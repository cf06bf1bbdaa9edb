// The demo's report, used by mouse and by keyboard. terminal.txt holds what `show` printed.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertFitsWidth, section, settle, sql, tableRows, visit, withBrowser, withPage } from "../browser.js";

const terminal = readFileSync("terminal.txt", "utf8").replace(/\s+/g, " ");
const [{ run_id: serialId }] = sql(`SELECT run_id FROM results WHERE params LIKE '%:1}'`);
const [{ run_id: crashedId, backtrace }] = sql("SELECT run_id, backtrace FROM crashes");

async function agreesWithTheTerminal(page) {
	const rows = await tableRows(page, "Cases");
	assert.equal(rows.length, 3);
	for (const row of rows) {
		const cells = [row.case, row.time, row.spread, row.ratio, row.requests];
		const line = cells.filter(Boolean).join(" ");
		assert.ok(terminal.includes(line), `"${line}" is not in: ${terminal}`);
		assert.ok(terminal.includes(`${row.memory} ${row.runs}`));
	}
	const crash = await section(page, "Trouble").locator(".words").textContent();
	assert.match(crash, /^crash-at-exit .*SIGSEGV/);
	assert.ok(terminal.includes(crash.replace("crash-at-exit ", "")), crash);
	const finding = section(page, "Findings").locator(".words").first();
	const message = await finding.evaluate((words) => words.lastChild.textContent);
	assert.ok(terminal.includes(message), message);
}

async function opensTheCrash(page) {
	const trouble = section(page, "Trouble");
	await trouble.locator("summary").press("Enter");
	assert.equal(await trouble.locator("pre").first().textContent(), backtrace);
	await trouble.getByRole("link", { name: `${crashedId}` }).click();
	assert.match(await section(page, "Crash").textContent(), /SIGSEGV.*close_cached_files/s);
	await page.goBack();
	await trouble.locator("pre").first().waitFor();
}

async function showsTwoRunsOnOneAxis(page) {
	await page.getByTitle("Compare it with the fastest run").click();
	const lanes = section(page, "Waterfalls").locator("canvas.waterfall");
	await lanes.nth(1).waitFor();
	await settle(page);
	const pictures = () => lanes.evaluateAll((all) => all.map((canvas) => canvas.toDataURL()));
	const before = await pictures();
	await lanes.first().press("+");
	await settle(page);
	(await pictures()).forEach((picture, i) => assert.notEqual(picture, before[i]));
}

async function viewSeconds(page) {
	await settle(page);
	const [from, to] = (await page.locator("output").textContent())
		.split(" to ")
		.map((text) => parseFloat(text) / (text.endsWith("ms") ? 1000 : 1));
	return { from, length: to - from };
}

async function zooms(page) {
	const whole = await viewSeconds(page);
	const assertView = async (from, length) => {
		const view = await viewSeconds(page);
		const error = Math.abs(view.from / whole.length - from) + Math.abs(view.length / whole.length - length);
		assert.ok(error < 0.03, JSON.stringify({ view, whole, from, length }));
	};
	const canvas = page.locator("canvas.waterfall");
	await page.getByRole("button", { name: "Zoom in" }).click();
	await assertView(0.25, 0.5);
	await canvas.press("ArrowRight");
	await assertView(0.35, 0.5);
	await canvas.press("0");
	await assertView(0, 1);
	await canvas.press("ArrowDown");
	assert.match(await page.locator("#tip").textContent(), /GET \/object.*1, on connection 1/);

	const box = await canvas.boundingBox();
	const gutter = 72;
	const across = (share) => box.x + gutter + share * (box.width - gutter);
	await page.mouse.move(across(0.6), box.y + 40);
	await page.mouse.down();
	await page.mouse.move(across(0.8), box.y + 40);
	await page.mouse.up();
	await assertView(0.6, 0.2);
	const [{ count }] = sql(`SELECT count(*) AS count FROM requests WHERE run_id = ${serialId}`);
	const pager = section(page, "Requests").locator(".pager");
	await pager.filter({ hasNotText: `of ${count}` }).waitFor();
}

async function sorts(page) {
	const heading = section(page, "Requests").getByRole("button", { name: "range" });
	await heading.click();
	await heading.press("Enter");
	const expected = sql(`SELECT range_start || '–' || range_end AS range FROM requests
		WHERE run_id = ${serialId} ORDER BY range_start DESC LIMIT 15`);
	const ranges = (rows) => rows.map((row) => row.range);
	assert.deepEqual(ranges(await tableRows(page, "Requests")), ranges(expected));
}

async function fitsAPhoneInTheDark(page) {
	const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
	const light = await background();
	await page.emulateMedia({ colorScheme: "dark" });
	await page.setViewportSize({ width: 360, height: 740 });
	for (const hash of ["", `#run=${crashedId}`, `#run=${serialId},${crashedId}`]) {
		await visit(page, hash);
		await assertFitsWidth(page);
	}
	assert.notEqual(await background(), light);
	await page.locator("#theme").click();
	assert.equal(await background(), light);
}

await withBrowser((browser) =>
	withPage(browser, "report.html", {}, async (page) => {
		await agreesWithTheTerminal(page);
		await opensTheCrash(page);
		await showsTwoRunsOnOneAxis(page);
		await visit(page, `#run=${serialId}`);
		await sorts(page);
		await section(page, "Requests").getByRole("button", { name: "#" }).click();
		await zooms(page);
		await fitsAPhoneInTheDark(page);
	}),
);
