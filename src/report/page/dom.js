// Builds elements. Data only ever becomes a text node or an attribute's value, never markup.

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes ?? {})) {
		if (value === undefined || value === false) continue;
		if (name === "style") Object.assign(element.style, value);
		else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
		else element.setAttribute(name, value === true ? "" : value);
	}
	return replaceContent(element, children);
}

// Takes nested lists, and skips what is falsy, so that `condition && child` works.
function replaceContent(element, ...children) {
	element.replaceChildren();
	for (const child of children.flat(Infinity)) if (child) element.append(child);
	return element;
}

const html = (tag, attributes, ...children) =>
	fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const span = (classes, ...children) => html("span", { class: classes }, children);
const div = (classes, ...children) => html("div", { class: classes }, children);
const remark = (...children) => html("p", { class: "remark" }, children);
const percent = (share) => `${(100 * share).toFixed(3)}%`;

const button = (text, label, onclick) =>
	html("button", { type: "button", "aria-label": label, title: label, onclick }, text);

function section(title, caption, ...children) {
	const heading = div("heading", html("h2", { tabindex: -1 }, title), caption && remark(caption));
	return html("section", { "aria-label": title }, heading, children);
}

// `options` are [value, text] pairs.
function chooser(label, options, chosen, onChoice) {
	const select = html(
		"select",
		{ onchange: () => onChoice(options[select.selectedIndex][0]) },
		options.map(([value, text]) => html("option", { selected: value === chosen }, text)),
	);
	return html("label", { class: "chooser" }, span("", label), select);
}

// [name, value] pairs; those without a value are left out.
function facts(classes, pairs) {
	const known = pairs.filter(([, value]) => value && value !== UNKNOWN);
	const entry = ([name, value]) => div("", html("dt", null, name), html("dd", null, value));
	return known.length > 0 && html("dl", { class: classes }, known.map(entry));
}

const legend = (entries) =>
	div(
		"legend",
		entries.filter(Boolean).map(([classes, text]) => span("", span(`key ${classes}`), text)),
	);

const codeBlock = (text) => html("pre", { tabindex: 0 }, text);

// Opens scrolled to its end, where an error is.
const tailBlock = (text) => html("pre", { tabindex: 0, class: "tail" }, span("", text));

const MORE_ITEMS = 100;

// The first few items, and a button that brings more.
function shortList(items, first, render) {
	const list = div("list");
	const more = button("", undefined, () => show(MORE_ITEMS));
	function show(count) {
		const from = list.children.length;
		list.append(...items.slice(from, from + count).map(render));
		const left = items.length - list.children.length;
		more.textContent = `Show ${formatCount(Math.min(left, MORE_ITEMS))} more`;
		more.hidden = left === 0;
	}
	show(first);
	more.className = "more";
	return [list, more];
}

// Calls back once the element is laid out, and whenever its width changes.
function onWidth(element, callback) {
	let last = 0;
	new ResizeObserver(() => {
		const width = element.clientWidth;
		if (!width || width === last) return; // In a view that was left, it has none.
		last = width;
		requestAnimationFrame(() => callback(width));
	}).observe(element);
	return element;
}

const tip = document.getElementById("tip");

// Beside a point of the viewport, and inside it.
function showTip(x, y, ...content) {
	replaceContent(tip, content).hidden = false;
	const gap = 14;
	const { offsetWidth: width, offsetHeight: height } = tip;
	const left = x + gap + width < innerWidth - gap ? x + gap : x - gap - width;
	const top = y + gap + height < innerHeight ? y + gap : y - gap - height;
	Object.assign(tip.style, { left: `${Math.max(left, 4)}px`, top: `${Math.max(top, 4)}px` });
}

function hideTip() {
	tip.hidden = true;
}

// Attributes for what has a tip. A finger cannot hover, so its tip stays when it lifts.
const pointing = (point, unpoint = hideTip) => ({
	onpointermove: point,
	onpointerdown: point,
	onpointerleave: (event) => event.pointerType === "touch" || unpoint(),
});
