#!/usr/bin/env bats
# Time-outs, stacks and interrupts, and that nothing of a case outlives its run.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

# A daemon in a session of its own, whose parent has gone, and which ignores SIGTERM.
DAEMON='(setsid sh -c "trap \"\" TERM; echo \$\$ >>pids; exec sleep 600" &)
	until [ -s pids ]; do sleep 0.01; done; echo $$ >>pids'

has_two_pids() {
	[[ -f pids && $(wc -l <pids) == 2 ]]
}

@test "a deadlock after fork gives the stack of each process" {
	run -1 netbench time --timeout 0.5 -- "$MISBEHAVE" deadlock_after_fork
	assert_equal "$(last 'status, measured, signal')" "timeout|0|SIGTERM"
	assert_equal "$(last 'count(DISTINCT pid), min(kind), max(kind)' stacks)" "2|timeout|timeout"
	assert_contains "$(last backtrace stacks)" "take_inherited_lock (misbehave.c:"
	assert_contains "$(last backtrace stacks)" "wait_for_children (misbehave.c:"
}

@test "a server that never answers gives the Python frames of every thread" {
	cat >job.py <<-'PY'
		import http.client, socket, threading
		server = socket.create_server(("127.0.0.1", 0))
		def idle():
		    threading.Event().wait()
		def fetch_chunk():
		    connection = http.client.HTTPConnection(*server.getsockname())
		    connection.request("GET", "/chunk")
		    connection.getresponse()
		for _ in range(3):
		    threading.Thread(target=idle).start()
		fetch_chunk()
	PY
	run -1 netbench time --timeout 2 -- "$PYTHON" job.py
	assert_equal "$(last 'status, reason')" "timeout|timed out after 2.00 s, in phase start"
	assert_equal "$(sql "SELECT samples FROM stacks WHERE backtrace LIKE '%fetch_chunk (job.py:8)%'")" 1
	assert_equal "$(sql "SELECT sum(samples) FROM stacks WHERE backtrace LIKE '%idle (job.py:4)%'")" 3
}

@test "a time-out's reason tells of the crash that came before it" {
	run -1 netbench time --timeout 2 -- sh -c 'sh -c "kill -SEGV \$\$"; sleep 600'
	assert_equal "$(last status)" timeout
	assert_contains "$(last reason)" "had died of SIGSEGV"
}

@test "at a time-out TERM comes first, and what is marked after it does not count" {
	run -1 netbench time --timeout 0.5 --measure start -- \
		sh -c 'trap "echo tidied; echo phase exit >$NETBENCH_MARKS; exit 0" TERM; sleep 600 & wait'
	assert_equal "$(last 'status, measured, stdout_tail')" "timeout|0|tidied"
	assert_equal "$(last phase phases)" start
}

@test "a daemon goes at a time-out, with root" {
	need_root
	run -1 with_root time --timeout 0.5 -- sh -c "$DAEMON; sleep 600"
	assert_equal "$(last status)" timeout
	is_gone pids
}

@test "a daemon goes when its run ends, without root and untraced" {
	prepare_without_root
	without_root time --no-backtrace -- sh -c "$DAEMON"
	is_gone pids
}

@test "nothing survives kill -9 of netbench, without root, and its folder goes next time" {
	prepare_without_root
	export TMPDIR=$PWD
	for tracing in --no-backtrace --repeat=1; do
		rm -f pids
		background "${WITHOUT_ROOT[@]}" time "$tracing" -- sh -c "$DAEMON; exec sleep 600"
		wait_until has_two_pids
		kill -KILL $!
		wait $! || true
		wait_until is_gone pids
		assert_equal "$(find . -name scratch | wc -l)" 1
	done
	without_root time -- true
	assert_equal "$(find . -name 'netbench-workspace.*')" ""
}

@test "nothing survives kill -9 of the guard" {
	prepare_without_root
	run without_root time --no-backtrace -- sh -c "$DAEMON; sleep 0.3; kill -KILL \$PPID; sleep 600"
	assert_equal "$(last status)" interrupted
	wait_until is_gone pids
}

@test "an interrupt ends the run, and teardown still happens" {
	one_case '"command": ["sh", "-c", "echo partial; echo $$ >pids; exec sleep 600"],
		"teardown": ["touch", "torn-down"]'
	background netbench time suite.json
	wait_until test -s pids
	kill -INT $!
	wait $! || assert_equal $? 130
	assert_equal "$(last 'status, measured, stdout_tail')" "interrupted|0|partial"
	is_gone pids
	test -e torn-down
}

@test "a run during which netbench was suspended is interrupted, and the batch goes on" {
	one_case '"repeat": 2, "command": ["sh", "-c", "[ -e once ] && exit; echo $$ >once; exec sleep 30"]'
	set -m # A process group of its own, as at a terminal: an orphaned one ignores SIGTSTP.
	"$BUILD/netbench" time suite.json 3>&- &
	set +m
	wait_until test -s once
	is_stopped() { ! pgrep -g "$1" -r R,S,D >/dev/null; }
	kill -TSTP -- "-$!"
	wait_until is_stopped $!
	kill -CONT -- "-$!"
	wait $! || assert_equal $? 1
	assert_equal "$(sql 'SELECT status, measured FROM results' | xargs)" "interrupted|0 ok|1"
	is_gone once
	netbench time suite.json --resume
	assert_equal "$(sql 'SELECT status FROM results' | xargs)" "ok ok"
}

@test "--stacks counts where the measured phase spends its time" {
	need_root
	cat >job.py <<-'PY'
		import os, time
		def prepare():
		    time.sleep(0.2)
		def wait_for_chunk():
		    time.sleep(1)
		prepare()
		with open(os.environ["NETBENCH_MARKS"], "w") as marks:
		    print("phase read", file=marks)
		wait_for_chunk()
	PY
	track --stacks --measure read --filter 'host 127.0.0.1 and port 1' -- "$PYTHON" job.py
	assert_contains "$(sql 'SELECT kind, backtrace FROM stacks ORDER BY samples DESC LIMIT 1')" \
		$'\nPython:\nwait_for_chunk (job.py:5)\n<module> (job.py:9)'
	assert_equal "$(last 'DISTINCT kind' stacks)" sample
	assert_between "$(last 'max(samples)' stacks)" 2 40
	refute_contains "$(last backtrace stacks)" prepare
}
