// Opens a report with the network off, and holds it to making no request and no error.
// The browser is Chromium, unless FIREFOX names a Firefox.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import playwright from "playwright-core";

const PATIENCE_MS = 120000; // For a loaded machine; only a failing test waits so long.
const QUIET_FLAGS = [
	"--disable-gpu",
	"--disable-quic",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
];

// Playwright drives a stock Firefox by WebDriver BiDi.
export const launch = () =>
	process.env.FIREFOX
		? playwright._bidiFirefox.launch({ executablePath: process.env.FIREFOX, args: ["--offline"] })
		: playwright.chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET_FLAGS });

// Calls `use(page)` once the file is shown. `options` are those of Playwright's newContext.
export async function withPage(browser, file, options, use) {
	const context = await browser.newContext({
		offline: !process.env.FIREFOX,
		viewport: { width: 1280, height: 900 },
		...options,
	});
	context.setDefaultTimeout(PATIENCE_MS);
	const page = await context.newPage();
	const url = pathToFileURL(file).href;
	const problems = [];
	page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
	page.on("pageerror", (error) => problems.push(error.stack));
	page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
	try {
		await page.goto(url);
		await page.waitForSelector("h1");
		await use(page);
		await settle(page);
	} finally {
		await context.close();
		assert.deepEqual(problems, []);
	}
}

// Lets the page lay itself out and paint.
export async function settle(page) {
	for (let frames = 0; frames < 3; frames++)
		await page.evaluate(() => new Promise(requestAnimationFrame));
}

export async function visit(page, hash) {
	await page.evaluate(
		(target) =>
			location.hash === target ||
			new Promise((resolve) => {
				addEventListener("hashchange", resolve, { once: true });
				location.hash = target;
			}).then(() => true),
		hash,
	);
	await settle(page);
}

export async function goBack(page) {
	await page.evaluate(
		() =>
			new Promise((resolve) => {
				addEventListener("hashchange", () => resolve(true), { once: true });
				history.back();
			}),
	);
	await settle(page);
}

export async function withBrowser(use) {
	const browser = await launch();
	try {
		await use(browser);
	} finally {
		await browser.close();
	}
}

// The rows on show in the table with this label, as objects keyed by heading.
export const tableRows = (page, label) =>
	page.locator(`table[aria-label="${label}"]`).evaluate((table) => {
		const [titles, ...rows] = [...table.rows].map((row) =>
			[...row.cells].map((cell) => cell.textContent),
		);
		return rows.map((row) => Object.fromEntries(row.map((text, i) => [titles[i], text])));
	});

export const section = (page, label) => page.locator(`section[aria-label="${label}"]`);

// Asks the sqlite3 shell, rather than netbench.
export const sql = (query) => JSON.parse(execFileSync("sqlite3", ["-json", "netbench.db", query]));

export async function assertFitsWidth(page) {
	const tooWide = await page.evaluate(() =>
		[document.documentElement, ...document.querySelectorAll(".scroller")]
			.filter((element) => element.scrollWidth > element.clientWidth)
			.map((element) => element.querySelector("table").ariaLabel),
	);
	assert.deepEqual(tooWide, []);
}
