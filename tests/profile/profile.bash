# shellcheck shell=bash
# What the profile's tests share.

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# With the probe, so that it is the same with root and without.
profile() {
	netbench track --capture probe "$@"
}

# row KIND NAME COLUMN, of the latest run.
row() {
	sql "SELECT $3 FROM profile WHERE kind = '$1' AND name = '$2' AND run_id = (SELECT max(run_id) FROM results)"
}

# The name in the latest run's largest row of a kind.
largest() {
	sql "SELECT name FROM profile WHERE kind = '$1' ORDER BY run_id DESC, seconds DESC, bytes DESC LIMIT 1"
}

# Serves /object with a delay in which several looks fall, also on a busy machine.
start_slow_origin() {
	mkdir data
	head -c 1000 /dev/zero >data/object
	start_origin data --latency-ms 150
}
