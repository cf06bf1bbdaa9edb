#!/usr/bin/env bats
# Time, requests and memory by line.
load ../common
load profile

# assert_lines_are_found PYTHON
assert_lines_are_found() {
	cat >job.py <<-'PY'
		import sys, threading, time, urllib.request
		def load():
		    return urllib.request.urlopen(sys.argv[1]).read()
		def idle():
		    threading.Event().wait()
		threading.Thread(target=idle, daemon=True).start()
		load(), load()
		time.sleep(0.5)  # from https://ann:hunter2secret@example.org/
		urllib.request.urlopen(sys.argv[1]).read()
	PY
	rm -f netbench.db*
	profile -- "$1" job.py "$ORIGIN/object"
	assert_equal "$(sql 'SELECT site FROM requests')" $'job.py:3 load\njob.py:3 load\njob.py:9'
	assert_equal "$(row line 'job.py:3 load' 'requests, bytes, source')" \
		'2|2000|return urllib.request.urlopen(sys.argv[1]).read()'
	assert_between "$(row line job.py:8 seconds)" 0.35 0.9
	assert_contains "$(row line job.py:8 source)" 'time.sleep(0.5)'
	refute_contains "$(row line job.py:8 source)" hunter2secret
	assert_between "$(row line 'job.py:5 idle' 'total(seconds)')" 0 0.6
	assert_equal "$(sql "SELECT value FROM info WHERE name = 'python'")" \
		"$("$1" -c 'import platform; print(platform.python_version())')"
}

@test "each line has its time, requests, bytes and text" {
	start_slow_origin
	assert_lines_are_found "$PYTHON"
}

@test "the lines are found in every release of Python" {
	start_slow_origin
	with_other_pythons assert_lines_are_found
}

@test "a request that either of two lines may have made has no line rather than the wrong one" {
	start_slow_origin
	cat >job.py <<-'PY'
		import sys, threading, urllib.request
		def first():
		    urllib.request.urlopen(sys.argv[1] + "?first").read()
		def second():
		    urllib.request.urlopen(sys.argv[1] + "?second").read()
		for target in first, second:
		    threading.Thread(target=target).start()
	PY
	profile -- "$PYTHON" job.py "$ORIGIN/object"
	assert_equal "$(sql "SELECT count(*), total(url LIKE '%?' || substr(site, 10) = 0) FROM requests")" '2|0.0'
}

@test "file reads through a package take the line that called it" {
	"$PYTHON" -c 'import h5py, numpy
h5py.File("cube.h5", "w").create_dataset("data", data=numpy.arange(1 << 19), chunks=(1 << 19,), compression="gzip")'
	cat >job.py <<-'PY'
		import h5py
		data = h5py.File("cube.h5", rdcc_nbytes=1)["data"]
		for i in range(30):
		    data[i]
	PY
	profile -- "$PYTHON" job.py
	assert_between "$(sql "SELECT count(*) FROM file_accesses WHERE bytes > 100000 AND site = 'job.py:4'")" 15 30
	assert_equal "$(sql "SELECT count(*) FROM file_accesses WHERE bytes > 100000 AND site != 'job.py:4'")" 0
	assert_equal "$(sql "SELECT value FROM info WHERE name = 'h5py'")" "$("$PYTHON" -c 'import h5py; print(h5py.__version__)')"
}

@test "memory grows at the line that touches it, also in a worker and up to an oom" {
	cat >job.py <<-'PY'
		import mmap, multiprocessing, time
		def work():
		    block = b"x" * 150_000_000
		    time.sleep(0.2)
		untouched = mmap.mmap(-1, 1 << 30)
		worker = multiprocessing.get_context("fork").Process(target=work)
		worker.start(), worker.join()
	PY
	profile -- "$PYTHON" job.py
	assert_equal "$(largest memory)" 'job.py:3 work'
	assert_between "$(row memory 'job.py:3 work' bytes)" 110e6 165e6

	run -1 profile --memory-limit 100M -- "$PYTHON" job.py
	assert_equal "$(sql 'SELECT status FROM results WHERE run_id = 2')" oom
	assert_equal "$(largest memory)" 'job.py:3 work'
}

@test "only the measured phase is profiled" {
	cat >job.py <<-'PY'
		import time, netbench
		time.sleep(0.2)
		with netbench.phase("read"):
		    time.sleep(0.3)
	PY
	profile --measure read -- "$PYTHON" job.py
	assert_equal "$(largest line)" job.py:4
	assert_equal "$(row line job.py:2 'count(*)')" 0
}

@test "a compiled program has functions for lines, and is not disturbed" {
	start_slow_origin
	profile -- "$BUILD/tests/profile/compiled" "${ORIGIN##*:}"
	assert_between "$(row line 'crunch (compiled)' seconds)" 0.1 20
	assert_between "$(row line 'wait_for_events (compiled)' seconds)" 0.25 2
	assert_equal "$(sql 'SELECT DISTINCT site FROM requests WHERE site NOT NULL')" 'fetch (compiled)'
	refute_contains "$(sql 'SELECT name FROM profile')" wait_for_work
}

@test "a Python that netbench cannot read gives no lines, and a remark says so" {
	cat >future.c <<-'C'
		#include <unistd.h>
		const unsigned long Py_Version = 0x03630000;
		char _PyRuntime[4096];
		int Py_IsInitialized(void) { return 1; }
		int main(void) { for (int i = 0; i < 30; i++) usleep(10000); }
	C
	cc -rdynamic -o python3.99 future.c
	run -0 profile -- ./python3.99
	assert_contains "$output" "there is no profile by line"
	assert_equal "$(sql "SELECT count(*) FROM profile WHERE kind = 'line'")" 0
}

@test "--no-profile and time leave it out" {
	profile --no-profile -- "$PYTHON" -c 'import time; time.sleep(0.1)'
	netbench time --stacks -- "$PYTHON" -c 'import time; time.sleep(0.1)'
	assert_equal "$(sql 'SELECT count(*) FROM profile; SELECT DISTINCT profile_samples, gil_held FROM results')" $'0\nNULL|NULL'
}
