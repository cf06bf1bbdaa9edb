# shellcheck shell=bash
# What the tests of the probe's library and files share. Needs common.bash.
export HERE=$ROOT/tests/probe SUBJECT=$BUILD/tests/probe/subject

setup_with_data() {
	common_setup
	head -c 100000 /dev/urandom >data
}

# As a user does who has no root.
probe() {
	netbench track --capture probe "$@"
}

# The columns of the last run.
of_run() {
	sql "SELECT $1 FROM results ORDER BY run_id DESC LIMIT 1"
}

# of_last VIEW COLUMNS [CONDITION]
of_last() {
	sql "SELECT $2 FROM $1 WHERE run_id = (SELECT max(run_id) FROM results) AND ${3:-1}" | sed "s|$PWD/||"
}

remark() {
	of_last info value "name = 'netbench.unseen'"
}

# accesses OPERATION: the offset and length of each, on one line.
accesses() {
	of_last file_accesses "offset || ' ' || bytes" "operation = '$1' ORDER BY seq" | paste -s -d ,
}
