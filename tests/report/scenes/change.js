// Two selectors of one sweep: n=1 became twice as slow, and n=2 and n=3 stayed alike.
// Run 1 fetched one range 26 times, and wrote many lines to stderr.
import assert from "node:assert/strict";
import { assertFitsWidth, goBack, section, settle, tableRows, visit, withBrowser, withPage } from "../browser.js";

async function leadsWithTheVerdict(page) {
	assert.equal(await page.locator("section").first().getAttribute("aria-label"), "Comparison");
	assert.match(await section(page, "Comparison").locator(".lead").textContent(), /Of 3 cases, 1 regressed/);
	assert.deepEqual(await page.locator(".title .badge").allTextContents(), ["1 regressed", "30 ok"]);
	assert.equal(await page.locator(".title .good").count(), 0);
	const notes = await section(page, "Comparison").locator(".words").allTextContents();
	assert.deepEqual(notes.map((note) => note.slice(0, 18)), ["nap n=1 A measured", "nap n=1 2× slower:"]);
	const changes = (await tableRows(page, "Times")).map((row) => [row["B/A"], row.change]);
	assert.deepEqual(changes, [["2.00", "2× slower"], ["1.00", "no clear change"], ["1.00", "no clear change"]]);
	assert.deepEqual((await tableRows(page, "Cases")).map((row) => row["B/A"]), ["", "2.00×", "", "1.00×", "", "1.00×"]);
	await section(page, "Cases").getByRole("link", { name: "2.00×" }).click();
	await page.getByText("nap n=1 selector=before against nap n=1 selector=after").waitFor();
	assert.deepEqual((await tableRows(page, "Runs")).map((row) => row.measured), ["phase read", "phase other"]);
	await goBack(page);
	assert.equal(await page.evaluate(() => document.activeElement.textContent), "2.00×");
}

async function pointsAtTheNearestDot(page) {
	const chart = section(page, "Parameters").locator("figure").first();
	await chart.scrollIntoViewIfNeeded();
	await settle(page);
	for (const [selector, time] of [["before", "30.0 ms"], ["after", "60.0 ms"]]) {
		const dot = await chart.getByLabel(`selector=${selector}, n=1,`).locator("circle").boundingBox();
		await page.mouse.move(dot.x + dot.width / 2, dot.y + dot.height / 2);
		assert.equal(await page.locator("#tip").textContent(), `${time} selector=${selector}n=1`);
	}
	await chart.getByLabel("selector=after, n=1,").press("Enter");
	await page.getByRole("link", { name: "Overview" }).waitFor();
	await settle(page);
	await goBack(page);
	assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "selector=after, n=1, 60.0 ms");
}

async function filters(page, text, count) {
	await page.getByRole("searchbox").fill(text);
	await section(page, "Requests").getByText(`1–${count} of ${count}`, { exact: true }).waitFor();
}

async function showsOneRun(page) {
	await visit(page, "#run=1");
	assert.equal(await page.locator("h1").textContent(), "sweep/nap n=1 selector=before");
	assert.match(await page.locator("main").textContent(), /only the measured phase, read.*Nothing was written to stdout/s);
	const bytes = section(page, "Bytes");
	assert.match(await bytes.textContent(), /some bytes were read 26 times/);
	await bytes.locator("svg").first().hover();
	assert.equal(await page.locator("#tip").textContent(), "From 0 B to 1.00 kB: read 26 times at most");
	const showsItsEnd = (pre) => pre.lastChild.getBoundingClientRect().bottom <= pre.getBoundingClientRect().bottom;
	assert.ok(await page.locator("pre.tail").evaluate(showsItsEnd));
	assert.match(await section(page, "Where the time went").textContent(), /zlib 75%.*read.py:7data = f\[0\]/s);
	await filters(page, "100", 1);
	await filters(page, "head chunk", 3);
	await filters(page, "localhost:14040/chunk", 6);
	await filters(page, "404", 2);
}

async function keepsThePlace(page) {
	const view = () => page.locator("output").textContent();
	await page.locator("canvas.waterfall").press("+");
	await settle(page);
	const zoomed = await view();
	await page.getByLabel("Compare with").press("ArrowDown");
	await settle(page);
	assert.match(page.url(), /#run=1$/);
	await page.getByRole("button", { name: "Compare", exact: true }).click();
	await section(page, "Waterfalls").waitFor();
	await goBack(page);
	await section(page, "Waterfall").waitFor();
	assert.deepEqual([await view(), await page.getByRole("searchbox").inputValue()], [zoomed, "404"]);
	await visit(page, "#run=1%2C2");
	assert.equal((await tableRows(page, "Runs")).length, 2);
}

async function onAPhone(page) {
	await assertFitsWidth(page);
	assert.ok(await section(page, "Cases").getByText("5 ok").first().isVisible());
	const chart = section(page, "Parameters").locator("figure").first();
	await chart.scrollIntoViewIfNeeded();
	await settle(page);
	const dot = await chart.locator("circle").first().boundingBox();
	await page.touchscreen.tap(dot.x + 3, dot.y + 3);
	await page.locator("#tip").waitFor();
	assert.doesNotMatch(page.url(), /#run/);
	await visit(page, "#run=1");
	await assertFitsWidth(page);
	await page.locator(".activities .compute").scrollIntoViewIfNeeded();
	await settle(page);
	await page.locator(".activities .compute").tap();
	await settle(page);
	assert.ok(await page.locator("#tip", { hasText: "Computing: 20.0 ms" }).isVisible());
	assert.ok(await section(page, "Requests").getByText("0–999").first().isVisible());
}

await withBrowser(async (browser) => {
	await withPage(browser, "report.html", {}, async (page) => {
		await leadsWithTheVerdict(page);
		await pointsAtTheNearestDot(page);
		await showsOneRun(page);
		await keepsThePlace(page);
	});
	// Firefox's driver cannot touch.
	if (!process.env.FIREFOX)
		await withPage(browser, "report.html", { viewport: { width: 360, height: 740 }, hasTouch: true }, onAPhone);
});
