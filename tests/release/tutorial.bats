#!/usr/bin/env bats
# Follows docs/tutorial.md as it is printed, and checks what the page says of the results.
# bats file_tags=unsanitized
load ../common

setup() { common_setup; }
teardown() { common_teardown; }

# The page as a shell script. It saves each Python file under the name that introduces it.
tutorial_script() {
	awk '/^```$/ { if (block == "python") print "END"; block = ""; next }
		block == "python" { print; next }
		block == "sh" && sub(/ &$/, "") { print $0 " >url &\necho $! >>.background\nuntil [ -s url ]; do kill -0 $! || exit; sleep 0.1; done"; next }
		block == "sh" || (block == "console" && sub(/^\$ /, "")) { print }
		/^```./ { block = substr($0, 4); if (block == "python") print "cat >" name " <<\\END" }
		/\.py`:$/ { name = $NF; gsub(/[`:]/, "", name) }' "$ROOT/docs/tutorial.md"
}

# rules_of CONDITION: the findings of those runs.
rules_of() {
	sql "SELECT DISTINCT rule FROM findings JOIN results USING (run_id) WHERE $1"
}

@test "the tutorial leads from a slow read to its cause, the fix and a budget" {
	mkdir bin
	ln -s "$PYTHON" bin/python3
	{
		# shellcheck disable=SC2016 # The script expands it.
		echo 'trap '\''echo "$? $BASH_COMMAND" >>failed'\'' ERR'
		tutorial_script | sed "s/8765/$(free_port)/; s/--repeat 5/--repeat 1/" # So that no time is judged.
	} >tutorial.sh
	PATH=$PWD/bin:$PATH bash tutorial.sh >printed 3>&-

	assert_equal "$(wc -l <failed)" 1
	assert_contains "$(<failed)" '1 netbench track --mirror mirror --offline --budget requests=10'
	assert_equal "$(sql 'SELECT DISTINCT status FROM results')" ok
	assert_contains "$(rules_of 'run_id = 1')" duplicate
	assert_contains "$(rules_of "label = 'before'")" amplification
	assert_contains "$(sql "SELECT message FROM findings WHERE rule = 'amplification'")" 'block_size=65536'

	local before after
	before=$(sql "SELECT min(body_bytes_down) FROM results WHERE label = 'before'")
	after=$(sql "SELECT max(body_bytes_down) FROM results WHERE label = 'after'")
	((before > $(stat -c %s archive/session.h5)))
	((after < before / 10))
	[[ -s change.html && -s change.svg ]]
}
