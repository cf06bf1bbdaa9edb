// Run 1's 100,000 requests come through packing intact; run 2 did not fit, and the page says so.
import assert from "node:assert/strict";
import { section, sql, tableRows, visit, withBrowser, withPage } from "../browser.js";

const expected = (order) =>
	sql(`SELECT format('%,d', seq) AS seq, 'GET ' || url AS request, range_start || '–' || range_end AS range,
		http_status || '' AS status FROM requests WHERE run_id = 1 ORDER BY ${order} LIMIT 15`);

async function shown(page) {
	const rows = await tableRows(page, "Requests");
	return rows.map(({ "#": seq, request, range, status }) => ({ seq, request, range, status }));
}

await withBrowser((browser) =>
	withPage(browser, "report.html", {}, async (page) => {
		assert.match(await section(page, "Runs").textContent(), /1 of 2 runs have figures only/);
		await visit(page, "#run=2");
		assert.match(await page.locator("main").textContent(), /left out.*netbench report 2/);
		await visit(page, "#run=1");
		const requests = section(page, "Requests");
		assert.match(await requests.textContent(), /1–15 of 100,000/);
		assert.deepEqual(await shown(page), expected("requests.seq"));
		await requests.getByRole("button", { name: "#" }).dblclick();
		assert.deepEqual(await shown(page), expected("requests.seq DESC"));
		await requests.getByRole("button", { name: "range" }).click();
		assert.deepEqual(await shown(page), expected("range_start"));
	}),
);
