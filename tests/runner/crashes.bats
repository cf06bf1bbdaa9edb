#!/usr/bin/env bats
# Crashes: the status, the signal's meaning, and the function to blame.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

# crashes_in ACT SIGNAL FUNCTION MEANING
crashes_in() {
	run -1 netbench time -- "$MISBEHAVE" "$1"
	assert_equal "$(last status)" crashed
	assert_equal "$(last signal crashes)" "$2"
	assert_contains "$(last reason)" "$2 ($4"
	assert_contains "$(last reason)" " in $3"
	assert_contains "$(last backtrace crashes)" "$3"
}

@test "a null dereference names its function, file and line" {
	local line
	line=$(grep -n -F '*nowhere = 1' "$BATS_TEST_DIRNAME/misbehave.c" | cut -d: -f1)
	crashes_in write_to_null SIGSEGV "write_to_null (misbehave.c:$line)" "address not mapped"
	assert_equal "$(last 'signal, exit_code, measured')" "SIGSEGV|NULL|0"
	assert_equal "$(last 'fault_address, phase' crashes)" "0x0|start"
	assert_equal "$(last backtrace crashes | head -n 1)" "write_to_null (misbehave.c:$line)"
}

@test "a call through a null pointer blames the caller" {
	crashes_in call_null SIGSEGV call_null "address not mapped"
}

@test "abort, SIGBUS and SIGFPE" {
	crashes_in give_up SIGABRT give_up aborted
	crashes_in read_past_file SIGBUS read_past_file "access past the end of a mapped file"
	crashes_in divide_by_zero SIGFPE divide_by_zero ""
}

@test "a stack overflow is folded, down to main" {
	crashes_in overflow_stack SIGSEGV recurse_even "stack overflow"
	assert_contains "$(last backtrace crashes)" "... the 2 frames above, "
	assert_contains "$(last backtrace crashes)" "main (misbehave.c:"
	assert_between "$(last backtrace crashes | wc -l)" 5 15
}

@test "a crash in a thread" {
	crashes_in crash_in_thread SIGSEGV write_to_null "address not mapped"
	assert_contains "$(last backtrace crashes)" thread_main
}

@test "a crash in a grandchild whose parent exits 0, with and without root" {
	crashes_in crash_in_grandchild SIGSEGV write_to_null "address not mapped"
	assert_equal "$(last 'exit_code, signal')" "0|NULL"
	prepare_without_root
	run -1 without_root time -- "$MISBEHAVE" crash_in_grandchild
	assert_contains "$(last reason)" "in write_to_null"
}

@test "a crash in an atexit handler leaves the read measured" {
	run -1 netbench time --measure read -- "$MISBEHAVE" crash_at_exit
	assert_equal "$(last 'status, measured, wall_s IS NOT NULL')" "crashed|1|1"
	assert_equal "$(last phase crashes)" exit
	assert_contains "$(last reason)" "in close_files (misbehave.c:"
}

@test "a handler that aborts does not take the blame" {
	crashes_in crash_through_handler SIGABRT write_to_null "raised by the handler of a SIGSEGV"
	assert_equal "$(last fault_address crashes)" 0x0
}

# assert_both_stacks PYTHON
assert_both_stacks() {
	cat >job.py <<-'PY'
		import ctypes, sys, threading
		def größe():
		    ctypes.CDLL("libz.so.1").crc32(0, 8, 100)

		def descend(n):
		    return descend(n - 1) if n else größe()
		threading.Thread(target=descend, args=(9,)).start()
	PY
	run -1 netbench time -- "$1" job.py
	assert_contains "$(last reason)" "libz.so"
	assert_between $(($(last fault_address crashes))) 8 108 # Though faulthandler raised it again.
	assert_contains "$(last backtrace crashes)" \
		$'\nPython:\ngröße (job.py:3)\ndescend (job.py:6)\n... the frame above, 9 more times\nrun ('
}

@test "a crash in a C library called from Python has both stacks" {
	assert_both_stacks "$PYTHON"
	run -1 netbench time -- "$PYTHON" -I -S job.py
	assert_contains "$(last backtrace crashes)" "größe (job.py:3)"
}

@test "such a crash has both stacks in every release of Python" {
	with_other_pythons assert_both_stacks
}

@test "a signature is the same from run to run, and differs between faults" {
	run -1 netbench time --repeat 3 -- "$MISBEHAVE" overflow_stack
	run -1 netbench time --repeat 2 -- sh -c 'kill -SEGV $$'
	run -1 netbench time -- "$MISBEHAVE" write_to_null
	assert_equal "$(sql 'SELECT count(*) FROM crashes GROUP BY signature ORDER BY 1' | xargs)" "1 2 3"
}

@test "handled faults, dismissed workers and closed pipes are not crashes" {
	netbench time -- "$MISBEHAVE" handle_fault
	netbench time -- "$MISBEHAVE" dismiss_worker
	netbench time -- sh -c 'yes | head -1'
	assert_equal "$(last 'stdout_tail, stderr_tail')" $'y\n|'
	netbench time -- "$PYTHON" -c 'import multiprocessing, time
pool = multiprocessing.Pool(2); pool.map_async(time.sleep, [60, 60]); pool.terminate(); pool.join()'
	assert_equal "$(sql "SELECT count(*) FROM results WHERE status = 'ok'")" 4
	assert_equal "$(sql 'SELECT count(*) FROM crashes')" 0
}

@test "a JVM's routine SIGSEGV is not a crash" {
	command -v java >/dev/null || skip "needs java"
	netbench time -- java -version
	assert_equal "$(last status)" ok
}

@test "--no-backtrace leaves the case untraced, and still records its crash" {
	run -1 netbench time --no-backtrace -- sh -c 'grep TracerPid /proc/$$/status; kill -SEGV $$'
	assert_equal "$(last 'status, signal, stdout_tail')" $'crashed|SIGSEGV|TracerPid:\t0'
	assert_equal "$(last 'signal, backtrace' crashes)" "SIGSEGV|NULL"
}

@test "a process stopped by job control stays stopped until it is continued" {
	netbench time -- sh -c 'sh -c "kill -STOP \$\$; echo second" &
		until ps -o stat= -p $! | grep -qi t; do sleep 0.01; done
		sleep 0.1; echo first; kill -CONT $!; wait'
	assert_equal "$(last stdout_tail)" $'first\nsecond'
}
