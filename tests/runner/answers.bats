#!/usr/bin/env bats
# What ordinary unmarked scripts are told without root, each beside a healthy twin.
# A busy machine makes any verdict core-starved, which also names the library and tells of the GIL.
load ../common
load runner

# track_script [ARGUMENT]... <SCRIPT: as script.py.
track_script() {
	cat >script.py
	track_again "$@"
}

track_again() {
	without_root track --capture probe -- "${SCRIPT_PYTHON:-$PYTHON}" script.py "$@"
}

# finding RULE: its site and message in the newest run.
finding() {
	sql "SELECT coalesce(site, '') || ' ' || message FROM findings
		WHERE rule GLOB '$1' AND run_id = (SELECT max(run_id) FROM results)"
}

@test "the chunk-cache trap is placed at its line, with the codec named" {
	prepare_without_root
	"$PYTHON" -c 'if True:
		import h5py, numpy
		data = numpy.random.default_rng(1).integers(0, 999, (48, 256, 256), "u2")
		h5py.File("frames.h5", "w").create_dataset("d", data=data, chunks=data.shape, compression=1)'
	track_script 1000000 <<-'END'
		import sys, h5py
		frames = h5py.File("frames.h5", rdcc_nbytes=int(sys.argv[1]))["d"]
		for i in range(24):
		    frames[i]
	END
	[[ $(finding duplicate) == *script.py:4*rdcc_nbytes* ]] || fail "$(finding '*')"
	assert_contains "$(finding 'c*')" 'decompression in zlib'
	track_again 20000000
	assert_equal "$(finding duplicate)" ''
}

@test "threads that take turns at the GIL are told so, and threads in zlib are not" {
	prepare_without_root
	track_script python <<-'END'
		import sys, threading, time, zlib
		packed = zlib.compress(b"".join(b"%d" % i**3 for i in range(99999)), 1)
		def work():
		    while time.thread_time() < 0.2:
		        sum(range(2000)) if sys.argv[1] == "python" else zlib.decompress(packed)
		for _ in range(5):
		    threading.Thread(target=work).start()
	END
	(($(nproc) == 1)) || assert_contains "$(finding '*')" 'threads waiting for it'
	refute_contains "$(finding '*')" 'threads or processes'
	track_again zlib
	refute_contains "$(finding '*')" GIL
	assert_contains "$(finding 'c*')" zlib
}

@test "a surprise allocation is placed at its line, also when it ends the run" {
	prepare_without_root
	track_script 400 <<-'END'
		import sys, time
		def make_scratch():
		    return [(b"x" * 10**7, time.sleep(0.005)) for _ in range(int(sys.argv[1]) // 10)]
		scratch = make_scratch()
	END
	assert_contains "$(finding memory)" 'script.py:3'
	track_again 40
	assert_equal "$(finding memory)" ''
	run -1 without_root track --capture probe --memory-limit 200MB -- "$PYTHON" script.py 400
	[[ $(finding memory) == *'ran out of memory'*script.py:3* ]] || fail "$(finding '*')"
}

@test "workers that each hold only an interpreter's worth are no finding, but one that holds it all is" {
	netbench time -- "$MISBEHAVE" hold_in_children 200
	assert_equal "$(finding memory)" ''
	netbench time -- "$MISBEHAVE" spike 800
	assert_contains "$(finding memory)" "'netbench track' names the lines"
}

@test "zarr's serial fetches are placed at the line that reads" {
	prepare_without_root
	"$PYTHON" -c 'import zarr; zarr.open("data/a", "w", shape=12, chunks=1)[:] = 1'
	start_origin data --latency-ms 120
	track_script "$ORIGIN/a" 1 <<-'END'
		import sys, zarr
		array, step = zarr.open_array(sys.argv[1], mode="r"), int(sys.argv[2])
		for i in range(0, 12, step):
		    array[i : i + step]
	END
	assert_contains "$(finding serial)" 'script.py:4'
	track_again "$ORIGIN/a" 12
	refute_contains "$(finding serial)" 'script.py:4'
}
