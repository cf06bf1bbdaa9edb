// What the language lacks for lists. Unlike Math.max, these take any number of values.

// Like Map.groupBy, which older browsers lack.
function groupBy(items, keyOf) {
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item);
		if (groups.has(key)) groups.get(key).push(item);
		else groups.set(key, [item]);
	}
	return groups;
}

const distinct = (values) => [...new Set(values)];
const greatest = (values) =>
	values.reduce((most, value) => (value > most ? value : most), -Infinity);
const least = (values) =>
	values.reduce((fewest, value) => (value < fewest ? value : fewest), Infinity);
