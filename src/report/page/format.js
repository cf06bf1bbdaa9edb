// Numbers as the terminal prints them (base/units.c, report/figure.c), to which a test holds them.
// What is unknown is undefined or NaN.

const UNKNOWN = "–";

const isKnown = Number.isFinite;
const decimalsFor = (value) => (value < 9.995 ? 2 : value < 99.95 ? 1 : 0);

// `print` is toFixed or toExponential. They round an exact half up, and printf to the even digit.
function roundedAsInC(print, number, decimals) {
	const tie = /^(.*[02468])\.?50{40}(e.*)?$/.exec(print.call(number, decimals + 41));
	return tie ? tie[1] + (tie[2] ?? "") : print.call(number, decimals);
}

const fixed = (number, decimals) => roundedAsInC(Number.prototype.toFixed, number, decimals);

// The number, its unit, and the spread in the same unit and precision.
function secondsParts(seconds, spread_s) {
	const size = Math.abs(seconds);
	const [scale, unit] = size < 999.5e-6 ? [1e6, "µs"] : size < 0.9995 ? [1e3, "ms"] : [1, "s"];
	const decimals = unit === "µs" && size >= 9.995e-6 ? 0 : decimalsFor(size * scale);
	return {
		time: size === 0 ? "0 s" : `${fixed(seconds * scale, decimals)} ${unit}`,
		spread: isKnown(spread_s) ? `± ${fixed(spread_s * scale, decimals)}` : "",
	};
}

function formatSeconds(seconds) {
	if (!isKnown(seconds)) return UNKNOWN;
	if (seconds < 119.5 || seconds >= 1e9) return secondsParts(seconds).time;
	const whole = Math.round(seconds);
	const minutes = Math.floor(whole / 60);
	const twoDigits = (value) => String(value % 60).padStart(2, "0");
	if (whole < 3600) return `${minutes} min ${twoDigits(whole)} s`;
	return `${Math.floor(minutes / 60)} h ${twoDigits(minutes)} min`;
}

function formatBytes(bytes) {
	if (!isKnown(bytes) || bytes < 0) return UNKNOWN;
	const units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
	let unit = 0;
	for (; bytes >= 999.5 && unit + 1 < units.length; unit++) bytes /= 1000;
	return `${fixed(bytes, unit ? decimalsFor(bytes) : 0)} ${units[unit]}`;
}

const formatCount = (count) =>
	isKnown(count) && count >= 0 ? Math.round(count).toLocaleString("en-US") : UNKNOWN;
const formatShare = (share) => (isKnown(share) ? `${fixed(100 * share, 0)}%` : UNKNOWN);
const formatRate = (bytes) => (isKnown(bytes) ? `${formatBytes(bytes)}/s` : UNKNOWN);
const formatRatio = (ratio) => (isKnown(ratio) ? `${fixed(ratio, decimalsFor(ratio))}×` : UNKNOWN);
const formatDate = (date) => (date ? `${date.slice(0, 16).replace("T", " ")} UTC` : undefined);

// As printf's %.3g, but whole from a thousand up.
function formatNumber(number) {
	if (!isKnown(number)) return UNKNOWN;
	if (number >= 999.5 && number < 1e15) return formatCount(number);
	const short = roundedAsInC(Number.prototype.toExponential, number, 2);
	const [digits, power] = short.split("e").map(Number);
	if (power >= -4 && power < 3) return String(Number(short));
	return `${digits}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

// 2 for both twice and half; 1 for an unknown ratio.
const factorOf = (ratio) => Math.max(ratio, 1 / ratio) || 1;

const counted = (count, one, many = `${one}s`) =>
	`${formatCount(count)} ${count === 1 ? one : many}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const signed = (sign, text) => (text === UNKNOWN ? text : sign + text);
const joined = (parts, separator = " · ") => parts.filter(Boolean).join(separator);
const withoutZeros = (text) => text.replace(/(\.\d*?)0+ /, "$1 ").replace(". ", " ");

// The least of 1, 2 or 5 times a power of ten that is at least `rough`.
function roundStep(rough) {
	const power = 10 ** Math.floor(Math.log10(rough));
	return power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
}

function evenTicks(from, to, most) {
	const step = roundStep((to - from) / Math.max(most, 1));
	const ticks = [];
	for (let i = Math.ceil(from / step - 1e-9); i * step <= to + step * 1e-9; i++)
		ticks.push(i * step);
	return { ticks, step };
}

// With as many digits as tell ticks `step_s` apart, however far the axis is zoomed.
function formatTick(time_s, step_s, last_s) {
	if (time_s === 0) return "0";
	const [scale, unit] = last_s < 1 ? [1e3, "ms"] : [1, "s"];
	const decimals = Math.max(0, Math.ceil(-Math.log10(step_s * scale) - 1e-9));
	return `${(time_s * scale).toFixed(decimals)} ${unit}`;
}
