#!/usr/bin/env bats
# Where the time went. A busy machine only adds time, so most limits here are on one side.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

# spent ACTIVITY: its seconds in the newest run.
spent() {
	last "total(seconds * (activity = '$1'))" time_spent
}

assert_rows_add_up() {
	assert_equal "$(sql 'SELECT count(*) FROM results AS r WHERE NOT abs(wall_s -
		(SELECT total(seconds) FROM time_spent WHERE run_id = r.run_id)) < 1e-6')" 0
}

@test "time tells computing from sleeping, with and without root" {
	need_root
	prepare_without_root
	for netbench in without_root with_root; do
		rm -f netbench.db
		$netbench time -- sh -c '"$0" spin 200; sleep 0.3' "$MISBEHAVE"
		assert_between "$(spent compute)" 0.17 "$(last 'user_s + system_s + 0.02')"
		assert_between "$(spent idle)" 0.25 "$(last 'wall_s - 0.17')"
		assert_equal "$(spent startup)" 0.0
		assert_rows_add_up
	done
}

@test "the rows add up after a crash, a time-out, a failure and a lack of memory" {
	run -1 netbench time -- sh -c 'sleep 0.05; exec "$0" write_to_null' "$MISBEHAVE"
	run -1 netbench time --timeout 0.1 -- sleep 10
	run -1 netbench time --no-backtrace -- false
	run -1 netbench time --memory-limit 20MiB -- "$MISBEHAVE" grow 1000
	assert_equal "$(sql "SELECT group_concat(status, ' ') FROM results WHERE wall_s > 0")" \
		'crashed timeout failed oom'
	assert_rows_add_up
}

@test "the rows add up for a command that is gone before the first look" {
	netbench time --repeat 20 --no-backtrace -- true
	assert_rows_add_up
}

@test "only the measured phase is divided, and one that never began has no rows" {
	netbench time --measure nap -- sh -c '"$0" spin 200; echo phase nap >$NETBENCH_MARKS
		sleep 0.3' "$MISBEHAVE"
	assert_between "$(spent compute)" 0 0.1
	assert_rows_add_up
	run -1 netbench time --measure nap -- true
	assert_equal "$(last 'count(*)' time_spent)" 0
}

@test "a core shared with three rivals is waited for" {
	local core
	core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	for _ in 1 2 3; do background taskset -c "$core" "$MISBEHAVE" spin 20000; done
	netbench time -- taskset -c "$core" nice -n 5 "$MISBEHAVE" spin 50
	assert_between "$(spent core-wait)" "$(last 'wall_s / 2')" "$(last wall_s)"
}

@test "each phase has its own peak of memory, and the samples follow it" {
	netbench time --measure lean -- sh -c 'echo phase fat >$NETBENCH_MARKS; "$0" grow 60; sleep 0.2
		echo phase lean >$NETBENCH_MARKS; sleep 0.2' "$MISBEHAVE"
	assert_between "$(sql "SELECT peak_rss_bytes FROM phases WHERE phase = 'fat'")" 60e6 70e6
	assert_between "$(last measured_peak_rss_bytes)" 1e5 10e6
	assert_equal "$(last 'max(rss_bytes)' samples)" "$(last peak_rss_bytes)"
	assert_between "$(last 'max(time_s)' samples)" "$(last 'total_s - 0.01')" "$(last total_s)"
	assert_contains "$(last 'group_concat(DISTINCT activity)' samples)" idle
}

@test "a cold file is read from the disk, and a warm one is not" {
	[[ $(stat -f -c %T .) != tmpfs ]] || skip "the test's folder is in memory"
	dd if=/dev/urandom of=file bs=1M count=8 conv=fsync status=none
	dd if=file iflag=nocache count=0 status=none
	netbench time -- sh -c 'cat file >/dev/null; true'
	assert_between "$(last disk_bytes_read)" 8388608 12e6
	netbench time -- sh -c 'cat file >/dev/null; true'
	assert_between "$(last disk_bytes_read)" 0 4e6
}
