// Shows the view that the address names: "#run=12", "#run=12,15", or else the overview.

const main = document.querySelector("main");
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const MOST_KEPT_VIEWS = 10;
// By address, the latest last. Coming back finds a view as it was left, with its `scroll` and `focus`.
const keptViews = new Map();
let shown;

// Mail and chat programs escape the comma.
const runIdsInAddress = () => /^#run=(\d+)(?:(?:,|%2C)(\d+))?$/i.exec(location.hash)?.slice(1).filter(Boolean) ?? [];

function makeView(ids) {
	const runs = ids.map((id) => runsById.get(Number(id)));
	if (!runs.length) return overviewView();
	if (runs.includes(undefined)) {
		const title = "No such run in this report";
		return { title, content: div("title", html("h1", null, title)) };
	}
	return runs.length === 1 ? runView(runs[0]) : pairView(runs);
}

function keptView(ids) {
	const address = ids.join();
	const view = keptViews.get(address) ?? makeView(ids);
	keptViews.delete(address);
	keptViews.set(address, view);
	if (keptViews.size > MOST_KEPT_VIEWS) keptViews.delete([...keptViews.keys()].find(Boolean));
	return view;
}

function sectionButton(element) {
	return button(element.getAttribute("aria-label"), undefined, () => {
		element.scrollIntoView();
		element.querySelector("h2").focus({ preventScroll: true });
	});
}

function route() {
	const ids = runIdsInAddress();
	if (shown) shown.scroll = scrollY;
	hideTip();
	shown = keptView(ids);
	document.title = `${shown.title} · netbench`;
	replaceContent(main, shown.content, html("footer", null, `Made by netbench ${report.version}`));
	replaceContent(
		document.querySelector("nav"),
		ids.length > 0 && html("a", { href: "#" }, "‹ Overview"),
		[...main.querySelectorAll("section")].map(sectionButton),
	);
	scrollTo(0, shown.scroll ?? 0);
}

// A canvas does not follow the style sheet by itself.
function repaint() {
	for (const element of main.querySelectorAll(".timeline"))
		element.dispatchEvent(new Event("repaint"));
}

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	repaint();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
	route();
	repaint();
	(shown.focus?.isConnected ? shown.focus : main).focus({ preventScroll: true });
});
main.addEventListener("focusin", (event) => {
	if (event.target !== main) shown.focus = event.target;
});
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
addEventListener("scroll", () => document.activeElement.matches("svg *") || hideTip());
darkScheme.addEventListener("change", () => setTheme(darkScheme.matches));
document.getElementById("theme").addEventListener("click", () => {
	setTheme(!document.documentElement.classList.contains("dark"));
});
setTheme(darkScheme.matches);
// A lone run has nothing to be compared with, so the page opens on it.
if (!location.hash && report.runs.length === 1 && report.batches.length === 1)
	history.replaceState(null, "", runsHash(report.runs[0]));
route();
