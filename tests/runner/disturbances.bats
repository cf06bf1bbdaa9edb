#!/usr/bin/env bats
# What befalls netbench itself during a run must not pass for the case's own figures.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

UNTIL_GO='echo $$ >pids; until [ -e go ]; do sleep 0.02; done'

teardown() {
	common_teardown
	[[ -z ${CGROUP-} ]] || wait_until as_root rmdir "$CGROUP"
}

# make_cgroup CONTROLLER: sets CGROUP to a new one of version 1, or else of version 2.
make_cgroup() {
	need_root
	local parent=/sys/fs/cgroup
	[[ ! -d $parent/$1 ]] || parent+=/$1$(sed -n "s/^[0-9]*:$1://p" /proc/self/cgroup)
	as_root mkdir "$parent/netbench-test.$$" || skip "cannot make a cgroup"
	CGROUP=$parent/netbench-test.$$
}

# set_cgroup FILE VALUE [FILE VALUE]: the first of the two that this version has.
set_cgroup() {
	[[ -e $CGROUP/$1 ]] || shift 2
	[[ -e $CGROUP/$1 ]] || skip "cgroups here have no $1"
	echo "$2" | as_root tee "$CGROUP/$1" >/dev/null
}

# Starts a command in CGROUP, as $!.
start_in_cgroup() {
	background sh -c 'until [ -e moved ]; do sleep 0.01; done; exec "$@"' sh "$@"
	set_cgroup cgroup.procs $!
	touch moved
}

# Under root, the process that measures is a child of the one that was started.
worker() {
	ps -o ppid= -p $(($(ps -o ppid= -p "$(<pids)"))) | xargs
}

has_finished() {
	[[ $(sql "SELECT count(*) FROM results WHERE status != 'running'" 2>/dev/null) == "$1" ]]
}

@test "a run during which netbench was under SIGSTOP is interrupted, even past its time-out" {
	background netbench time --timeout 2 -- sh -c "$UNTIL_GO"
	wait_until test -s pids
	netbench=$(worker)
	kill -STOP "$netbench"
	touch go
	sleep 2
	kill -CONT "$netbench"
	wait $! || assert_equal $? 1
	assert_equal "$(last 'status, measured')" "interrupted|0"
	assert_contains "$(last reason)" "netbench was suspended"
}

@test "a run in a cgroup that was frozen is interrupted" {
	make_cgroup freezer
	start_in_cgroup netbench time -- sh -c "$UNTIL_GO"
	wait_until test -s pids
	set_cgroup freezer.state FROZEN cgroup.freeze 1
	touch go
	sleep 2
	set_cgroup freezer.state THAWED cgroup.freeze 0
	wait $! || assert_equal $? 1
	assert_equal "$(last 'status, measured')" "interrupted|0"
}

@test "waiting long for a core is no suspension, nor is a SIGCONT without a stop" {
	local core netbench
	core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	background netbench time -- sh -c "$UNTIL_GO"
	wait_until test -s pids
	netbench=$(worker)
	kill -CONT "$netbench"
	taskset -apc "$core" "$netbench"
	chrt -aip 0 "$netbench"
	taskset -c "$core" timeout 1.5 sh -c 'while :; do :; done' || true
	as_root chrt -aop 0 "$netbench" || true
	touch go
	wait $!
	assert_equal "$(last status)" ok
}

@test "a stalled stderr holds up neither the time-out nor the batch, and loses nothing" {
	one_case '"repeat": 2, "timeout_s": 1, "command": ["sh", "-c", "seq 100000; exec sleep 600"]'
	netbench time --show-output suite.json 2>&1 >/dev/null | {
		wait_until has_finished 2
		cat >shown
	}
	assert_equal "$(sql 'SELECT status FROM results' | xargs)" "timeout timeout"
	assert_between "$(sql 'SELECT max(total_s) FROM results')" 1 5
	assert_equal "$(grep -c '^[0-9]*$' <(grep . shown))" 200000
	assert_contains "$(<shown)" "run 2 of 2: one: timeout"
}

# bats test_tags=unsanitized
@test "output that a stalled stderr has no room for is left out, and said to be" {
	netbench time --show-output -- sh -c 'yes $(seq 100) | head -c 20M' 2>&1 >/dev/null | {
		wait_until has_finished 1
		cat >shown
	}
	assert_equal "$(last status)" ok
	assert_contains "$(grep netbench: shown)" "of output, because stderr was read too slowly"
}

@test "an interrupt ends netbench while stderr is stalled" {
	mkfifo pipe
	exec 7<>pipe
	background sh -c 'exec netbench time --show-output -- sh -c "seq 100000; $0" 2>pipe' "$UNTIL_GO"
	wait_until test -s pids
	kill -TERM $!
	wait $! || assert_equal $? 130
	assert_equal "$(last status)" interrupted
}

@test "a stderr whose reader has left, or that is closed, loses neither runs nor the table" {
	one_case '"repeat": 3, "command": ["sh", "-c", "until [ -e go ]; do sleep 0.02; done; seq 9"]'
	for option in --show-output --no-backtrace; do
		rm -f go netbench.db
		netbench time $option suite.json 2>&1 >table | {
			exec <&-
			touch go
		}
		assert_equal "${PIPESTATUS[0]}" 0
		assert_contains "$(<table)" "3 ok"
	done
	netbench time --show-output suite.json 2>&-
	assert_equal "$(sql "SELECT count(*), min(status), max(status) FROM results")" "6|ok|ok"
}

@test "a kill for lack of memory is oom, also when netbench is then told to stop" {
	make_cgroup memory
	set_cgroup memory.limit_in_bytes 200M memory.max 200M
	(set_cgroup memory.swappiness 0 memory.swap.max 0)
	start_in_cgroup netbench time -- sh -c '"$0" grow 1000; echo $$ >pids; exec sleep 600' "$MISBEHAVE"
	wait_until test -s pids
	kill -TERM $! "$(<pids)" # As systemd does to all of a unit.
	wait $! || assert_equal $? 130
	assert_equal "$(last 'status, measured')" "oom|0"

	# Pages that must first be written make all of the cgroup wait for memory. That is no suspension.
	rm moved
	start_in_cgroup netbench time -- sh -c 'head -c 150M /dev/zero >dirty; "$0" grow 1000 || exit 1' "$MISBEHAVE"
	wait $! || assert_equal $? 1
	assert_equal "$(last 'status, exit_code')" "oom|1"
}

# bats test_tags=unsanitized
@test "the kernel kills one of many small workers, and not netbench with its capture's ring" {
	make_cgroup memory
	set_cgroup memory.limit_in_bytes 400M memory.max 400M
	(set_cgroup memory.swappiness 0 memory.swap.max 0)
	local sudo=()
	((EUID == 0)) || sudo=(sudo -n)
	start_in_cgroup "${sudo[@]}" "$BUILD/netbench" track --capture packets -- bash -c 'for _ in {1..14}; do
		"$0" -c "import time; held = b\"x\" * 30_000_000; time.sleep(60)" & done; wait -n' "$PYTHON"
	wait $! || assert_equal $? 1
	assert_equal "$(last status)" oom
}

@test "a phase that was entered past the limit of marks has no figures, and cannot be measured" {
	local script='yes "$(printf "phase a\nphase b")" | head -n 100002 >$NETBENCH_MARKS
		echo phase read >$NETBENCH_MARKS'
	run -1 netbench time --measure read -- sh -c "$script"
	assert_equal "$(last 'status, measured, wall_s')" "wrong|0|NULL"
	assert_contains "$(last reason)" "after the limit of 100,000 phase changes"
	netbench time -- sh -c "$script"
	assert_equal "$(last 'status, wall_s > 0')" "ok|1"
	assert_equal "$(last 'phase, wall_s IS NULL' phases | xargs)" \
		"start|0 a|1 b|1 (other phases)|0 read|1"
	netbench show 2
}
