// Shows the view that the address names: "#run=12", "#run=12,15", or else the overview.

const main = document.querySelector("main");
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
let overview; // Kept, so that coming back finds it as it was left.
let overviewScroll = 0;
let shown;

function chooseView() {
	const ids = /^#run=(\d+)(?:,(\d+))?$/.exec(location.hash)?.slice(1).filter(Boolean) ?? [];
	const runs = ids.map((id) => runsById.get(Number(id)));
	if (!runs.length) return (overview ??= overviewView());
	if (runs.includes(undefined)) {
		const title = "No such run in this report";
		return { title, content: div("title", html("h1", null, title)) };
	}
	return runs.length === 1 ? runView(runs[0]) : pairView(runs);
}

function sectionButton(element) {
	return button(element.getAttribute("aria-label"), undefined, () => {
		element.scrollIntoView();
		element.querySelector("h2").focus({ preventScroll: true });
	});
}

function route() {
	if (shown && shown === overview) overviewScroll = scrollY;
	hideTip();
	shown = chooseView();
	document.title = `${shown.title} · netbench`;
	replaceContent(main, shown.content, html("footer", null, `Made by netbench ${report.version}`));
	replaceContent(
		document.querySelector("nav"),
		shown !== overview && html("a", { href: "#" }, "‹ Overview"),
		[...main.querySelectorAll("section")].map(sectionButton),
	);
	scrollTo(0, shown === overview ? overviewScroll : 0);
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
	main.focus({ preventScroll: true });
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
