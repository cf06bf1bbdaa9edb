#!/usr/bin/env bats
# A crash is placed at the user's line.
load ../common
load profile

@test "a crash in an unmarked script is placed at its line, not in a phase" {
	printf 'import ctypes\ndef peek():\n    ctypes.string_at(0)\npeek()\n' >job.py
	run -1 netbench time -- "$PYTHON" job.py
	assert_contains "$output" "SIGSEGV at job.py:3, in "
	refute_contains "$output" "phase"
	assert_equal "$(sql 'SELECT site FROM crashes')" 'job.py:3 peek'
	assert_contains "$(netbench crashes)" "at job.py:3"
}

@test "a crash in a library's thread is placed at the line that waits for it" {
	cat >job.py <<-'PY'
		import concurrent.futures, ctypes, time
		pool = concurrent.futures.ThreadPoolExecutor(1)
		pool.submit(time.sleep, 0.3), pool.submit(ctypes.string_at, 0).result()
	PY
	run -1 netbench time -- "$PYTHON" job.py
	assert_equal "$(sql 'SELECT site FROM crashes')" job.py:3
}

@test "debug stops in the child that crashed, past one that ended well" {
	# The subshell is made by fork. gdb can hang on a vfork just after an exit; see docs/crashes.md.
	run -1 netbench time -- sh -c "/bin/true; ('$BUILD/netbench-faulty' /bin/true); echo done"
	run timeout -s KILL 120 netbench debug 1 -- -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace
	assert_contains "$output" "close_cached_files"
	assert_contains "$(netbench debug 1 --with valgrind --print)" "--trace-children=yes"
}
