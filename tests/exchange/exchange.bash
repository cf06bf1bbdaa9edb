# shellcheck shell=bash
# What the tests of exports, imports and recipes share.
HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export SAMPLES=$HERE/seeds/import CAPTURES=$HERE/../capture/fixtures

# doc_block PAGE LANGUAGE N: the Nth fenced block of that language in docs/PAGE.
doc_block() {
	awk -v fence="\`\`\`$2" -v wanted="$3" '
		/^```$/ { inside = 0 }
		inside { print }
		$0 == fence && ++seen == wanted { inside = 1 }' "$HERE/../../docs/$1"
}

# Saves each file that docs/clusters.md introduces by its name, in the current folder.
save_recipes() {
	awk '/^`[a-z]+\.(sh|json|sql)`/ { split($0, words, "`"); name = words[2] }
		/^```$/ { if (inside) name = ""; inside = 0 }
		inside { print >name }
		/^```./ && name { inside = 1 }' "$HERE/../../docs/clusters.md"
}

# A suite of 11 runs, with a failure and a skip among them.
save_sweep() {
	cat >suite.json <<-'JSON'
		{"cases": [
		  {"name": "sum", "command": ["{netbench}", "mark", "checksum", "{n}{n}"],
		   "params": {"n": [1, 2, 3, 4]}, "repeat": 2},
		  {"name": "fails", "command": ["false"], "repeat": 2},
		  {"name": "later", "command": ["true"], "skip": "not yet"}]}
	JSON
}

# run_set DATABASE: what must not depend on how the runs were shared out.
run_set() {
	sqlite3 "$1" 'SELECT suite, case_name, params, repeat, status, checksum FROM results ORDER BY 1, 2, 3, 4'
}

# dump_views DATABASE: every row of every view.
dump_views() {
	sqlite3 "$1" "SELECT 'SELECT * FROM ' || name || ';' FROM sqlite_schema WHERE type = 'view'" |
		sqlite3 -quote "$1"
}
