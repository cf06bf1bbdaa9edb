#!/usr/bin/env bats
# CPU time by library, the GIL, and sampled stacks.
load ../common
load profile

@test "the library that computes comes first, also where perf_event_open is refused" {
	cat >job.py <<-'PY'
		import bz2, os, time
		packed = bz2.compress(os.urandom(20000))
		while time.process_time() < 0.6:
		    bz2.decompress(packed)
	PY
	profile -- "$PYTHON" job.py
	assert_equal "$(largest library)|$(row library bzip2 codec)" 'bzip2|1'
	"$BUILD/tests/profile/without_perf" netbench track --capture probe -- "$PYTHON" job.py
	assert_equal "$(largest library)" bzip2
	assert_equal "$(sql 'SELECT cpu_sampler FROM results WHERE run_id = 2')" interrupts
	assert_between "$(sql "SELECT total(seconds) / (user_s + system_s) FROM profile JOIN results USING (run_id) WHERE kind = 'library' AND run_id = 2")" 0.99 1.01
}

@test "a codec that is built into another library goes by its own name" {
	cat >codec.c <<-'C'
		#include <time.h>
		__attribute__((noinline)) void ZSTD_decompressBlock(void) { for (volatile int i = 0; i < 100000; i++); }
		int main(void) { while (clock() < CLOCKS_PER_SEC / 3) ZSTD_decompressBlock(); }
	C
	cc -o reader codec.c
	profile -- ./reader
	assert_equal "$(largest library)" zstd
}

@test "the GIL is held by threads that compute in Python, and free while they sleep" {
	cat >job.py <<-'PY'
		import sys, threading, time
		def spin():
		    end = time.monotonic() + 1
		    while time.monotonic() < end:
		        sum(range(1000)) if sys.argv[1] == "spin" else time.sleep(0.2)
		for _ in range(3):
		    threading.Thread(target=spin).start()
	PY
	profile -- "$PYTHON" -S job.py spin
	profile -- "$PYTHON" -S job.py sleep
	assert_between "$(sql 'SELECT gil_held FROM results WHERE run_id = 1')" 0.6 1
	assert_between "$(sql 'SELECT gil_waiters FROM results WHERE run_id = 1')" 0.5 3
	assert_between "$(sql 'SELECT gil_held FROM results WHERE run_id = 2')" 0 0.35
}

@test "a run with too few samples makes no claim about the GIL" {
	profile --measure read -- "$PYTHON" -c 'import netbench
with netbench.phase("read"): pass'
	assert_equal "$(sql 'SELECT profile_samples < 20, gil_held FROM results')" '1|NULL'
}

@test "--stacks counts computing and waiting, and leaves idle threads out" {
	netbench time --stacks -- "$BUILD/tests/profile/compiled"
	samples_in() { sql "SELECT total(samples) FROM stacks WHERE backtrace LIKE '%$1 (compiled%'"; }
	assert_between "$(samples_in crunch)" 4 400
	assert_between "$(samples_in wait_for_events)" 4 40
	assert_between "$(samples_in wait_for_work)" 0 3
}
