// For the report of one run, prints the seconds until it is painted, then of a zoom and of a sort.
// Each is the median of three fresh loads.
import { section, settle, withBrowser, withPage } from "../tests/report/browser.js";

async function timeClick(button) {
	return button.evaluate(async (element) => {
		const start = performance.now();
		element.click();
		await new Promise(requestAnimationFrame);
		await new Promise(requestAnimationFrame);
		return performance.now() - start;
	});
}

async function measure(page) {
	await page.locator("output", { hasText: " to " }).waitFor();
	await settle(page);
	const usable_ms = await page.evaluate(() => performance.now());
	const zoom_ms = await timeClick(page.getByRole("button", { name: "Zoom in" }));
	const sort_ms = await timeClick(
		section(page, "Requests").getByRole("button", { name: "request" }),
	);
	return [usable_ms, zoom_ms, sort_ms];
}

const tries = [];
await withBrowser(async (browser) => {
	while (tries.length < 3)
		await withPage(browser, process.argv[2], {}, async (page) =>
			tries.push(await measure(page)),
		);
});
const median = (column) => tries.map((times) => times[column]).sort((a, b) => a - b)[1];
console.log([0, 1, 2].map((column) => (median(column) / 1000).toFixed(2)).join(" "));
