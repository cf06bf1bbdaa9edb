// Markup in a run's name, URL, marks and output stays text; and the byte map of its few requests.
import assert from "node:assert/strict";
import { section, tableRows, visit, withBrowser, withPage } from "../browser.js";

const [markup] = process.argv.slice(2);

async function assertShown(locator, text = markup) {
	const shown = await locator.textContent();
	assert.ok(shown.includes(text), `"${text}" is not in: ${shown}`);
	assert.equal(await locator.page().locator("img").count(), 0);
}

async function staysText(page) {
	assert.match(page.url(), /#run=1$/);
	await assertShown(page.locator("h1"));
	await page.getByRole("link", { name: "Overview" }).click();
	await page.locator("summary").click();
	await assertShown(section(page, "Trouble").locator("pre"), `stderr ${markup}`);
	await assertShown(section(page, "Batches"));
	await visit(page, "#run=1");
	assert.ok((await page.title()).includes(markup));
	await assertShown(section(page, "Command"), `stdout ${markup}`);
	await assertShown(section(page, "Command"), `info ${markup}`);
	await assertShown(section(page, "Requests"), markup.replaceAll(" ", "+"));
	await assertShown(section(page, "Requests"), "sig=REDACTED");
}

async function mapsBytes(page) {
	const bytes = section(page, "Bytes");
	await assertShown(bytes, "400 B of 1.00 kB (40%) in 4 requests · 160 B read again");
	const stretches = await bytes
		.locator("rect")
		.evaluateAll((all) => all.map((rect) => ["x", "width", "class"].map((name) => rect.getAttribute(name)).join(" ")));
	// Of 500 parts, two bytes each.
	assert.deepEqual(stretches, ["0 50 depth-1", "50 30 depth-3", "80 20 depth-2", "100 50 depth-1", "450 50 depth-1"]);
	await assertShown(bytes, "1 other object fetched whole, once: 1.00 kB.");
}

async function filters(page) {
	await page.getByRole("searchbox").fill("404");
	await page.getByText("1–1 of 1").waitFor();
	assert.equal((await tableRows(page, "Requests"))[0].status, "404");
}

await withBrowser(async (browser) => {
	await withPage(browser, "report.html", {}, async (page) => {
		await staysText(page);
		await mapsBytes(page);
		await filters(page);
	});
	// Were the page's own code ever to parse text as HTML, its policy would refuse.
	const parse = (page) => page.evaluate(() => (document.body.innerHTML = "<b></b>"));
	await assert.rejects(withPage(browser, "report.html", {}, parse), /TrustedHTML/);
});
