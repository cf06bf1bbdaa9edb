// Run 1 read a file five times; run 2 also made three requests, each during one of those reads.
import assert from "node:assert/strict";
import { section, settle, tableRows, visit, withBrowser, withPage } from "../browser.js";

async function showsFiles(page) {
	const rows = await tableRows(page, "File accesses");
	assert.equal(rows.length, 5);
	assert.deepEqual(rows[1], {
		"#": "2",
		began: "13.0 ms",
		access: "read /data/run42.h5",
		range: "2000–2999",
		size: "1.00 kB",
		took: "2.00 ms",
		phase: "start",
		line: "frames.py:12",
	});
	const files = await tableRows(page, "Data files");
	assert.deepEqual(
		files.map(({ file, reads, distinct }) => [file, reads, distinct]),
		[["/data/run42.h5", "5", "2.00 kB"]],
	);
	const bar = section(page, "Bytes").locator(".object").first();
	assert.match(await bar.textContent(), /2.00 kB of the first 3.00 kB in 5 reads · 3.00 kB read again/);
	const depths = await bar.locator("rect").evaluateAll((all) => all.map((rect) => rect.getAttribute("class")));
	assert.deepEqual(depths, ["depth-3", "depth-2"]);
	assert.doesNotMatch(await page.locator("main").textContent(), /NaN|undefined|null/);
}

// Reads the strip's pixels, in its upper and lower half, at times within the run's 50 ms.
function inFlightAt(page, times_ms) {
	return page.getByRole("img", { name: "In flight" }).evaluate((canvas, times) => {
		const gutter = 72 * devicePixelRatio;
		const isPainted = (x, share) => canvas.getContext("2d").getImageData(x, share * canvas.height, 1, 1).data[3] > 0;
		const across = times.map((time) => gutter + (time / 50) * (canvas.width - gutter));
		return across.map((x) => isPainted(x, 0.35) + isPainted(x, 0.8));
	}, times_ms);
}

await withBrowser((browser) =>
	withPage(browser, "report.html", {}, async (page) => {
		assert.match(await section(page, "Comparison").textContent(), /To be sure, repeat each side/);
		assert.match(await section(page, "Contrast").textContent(), /run 1 · 10.0 ms, 5 file reads.*run 2 · 40.0 ms, 3 requests, 5 file reads/);

		await visit(page, "#run=1");
		await showsFiles(page);
		await settle(page);
		await page.locator("canvas.waterfall").press("ArrowDown");
		assert.match(await page.locator("#tip").textContent(), /read \/data\/run42.h5.*frames.py:12/);

		await visit(page, "#run=2");
		await showsFiles(page);
		assert.equal((await tableRows(page, "Requests"))[1].status, "404");
		assert.doesNotMatch(await section(page, "Waterfall").locator(".legend").textContent(), /failed/);
		await settle(page);
		assert.deepEqual(await inFlightAt(page, [1.3, 3.7, 8.7, 23.7, 27.3, 33.7, 37.3]), [1, 2, 1, 2, 1, 1, 0]);
	}),
);
