#!/usr/bin/env bats
# Two real crashes of h5py, from Debian's build.
load ../common
load ../nginx
load runner

setup_file() {
	"$PYTHON" -c 'import fsspec, h5py' 2>/dev/null || skip "needs python3-h5py and python3-fsspec"
	need_root
	mkdir "$BATS_FILE_TMPDIR/site"
	"$PYTHON" -c 'import h5py, numpy, sys
with h5py.File(sys.argv[1], "w") as file:
    file.create_dataset("data", data=numpy.arange(1 << 20).reshape(64, -1), chunks=(1, 1 << 14))' \
		"$BATS_FILE_TMPDIR/site/cube.h5"
	start_nginx "$BATS_FILE_TMPDIR/site" \
		"location /whole/ { max_ranges 0; alias $BATS_FILE_TMPDIR/site/; }"
}

teardown_file() {
	stop_background "$BATS_FILE_TMPDIR"
}

# track_reader URL, with the reading code on stdin.
track_reader() {
	cat >reader.py <<-PY
		import fsspec, h5py, os, sys, time
		def phase(name):
		    with open(os.environ["NETBENCH_MARKS"], "w") as marks:
		        print(f"@{time.monotonic_ns()} phase {name}", file=marks)
		phase("read")
		$(cat)
		phase("exit")
	PY
	: >"$NGINX_LOG"
	run -1 track --measure read --filter "port ${NGINX_HTTP##*:}" -- "$PYTHON" reader.py "$1"
}

@test "a segfault at exit after a good read is crashed, measured, and names the library" {
	track_reader "$NGINX_HTTP/cube.h5" <<-'PY'
		source = fsspec.filesystem("http").open(sys.argv[1], "rb", cache_type="none")
		source.owner = h5py.File(source, "r")
		print(source.owner["data"][0].sum())
	PY
	assert_equal "$(last 'status, signal, measured, stdout_tail')" "crashed|SIGSEGV|1|134209536"
	assert_equal "$(last 'requests, body_bytes_down')" \
		"$(awk -F '|' '{ bytes += $5 } END { print NR "|" bytes }' "$NGINX_LOG")"
	assert_equal "$(last phase crashes)" exit
	assert_contains "$(last reason)" "(h5fd."
	assert_contains "$(last backtrace crashes)" "H5_term_library (libhdf5"
}

@test "ros3 against a server that ignores Range is crashed, unmeasured, with the 200 shown" {
	track_reader "$NGINX_HTTP/whole/cube.h5" <<-'PY'
		print(h5py.File(sys.argv[1], "r", driver="ros3")["data"][0].sum())
	PY
	assert_equal "$(last 'status, signal, measured')" "crashed|SIGSEGV|0"
	assert_equal "$(last phase crashes)" read
	assert_contains "$(last backtrace crashes)" "(libhdf5"
	refute_contains "$(last backtrace crashes)" Traceback # faulthandler, which crashed in turn.
	assert_equal "$(sql "SELECT http_status FROM requests WHERE range_start IS NOT NULL")" 200
	run netbench show 1
	[[ $output =~ (GET.*200|200.*GET) ]]
}
