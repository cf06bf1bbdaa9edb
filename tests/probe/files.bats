# What `track` records of files, with strace as the witness.
load ../common
load probe

setup() {
	setup_with_data
}

teardown() {
	common_teardown
}

# assert_reads_are_straces COMMAND...: both watch the same process, for the files in ./arrays.
assert_reads_are_straces() {
	probe --no-backtrace -- strace -ff -y -s 0 -o calls -e trace=openat,lseek,read,pread64,readv,preadv,preadv2 "$@"
	"$PYTHON" -I -S "$HERE/strace_reads.py" "$PWD/arrays/" calls.* | sed "s|$PWD/||" | sort >expected
	assert_between "$(wc -l <expected)" 2 1000
	diff expected <(of_last file_accesses 'path, offset, bytes' "path LIKE '%/arrays/%'" | sort)
}

assert_reader_agrees() {
	"$1" "$HERE/read_with.py" "$2" make
	assert_reads_are_straces "$1" "$HERE/read_with.py" "$2" read
}

@test "the reads of h5py are strace's" {
	assert_reader_agrees "$PYTHON" h5py
}

@test "the reads of zarr are strace's" {
	assert_reader_agrees "$PYTHON" zarr
}

@test "the reads of numpy.fromfile, which go through stdio, are strace's" {
	assert_reader_agrees "$PYTHON" fromfile
}

@test "the reads of tensorstore are strace's" {
	"${NETBENCH_CONDA_PYTHON:-false}" -c 'import tensorstore' ||
		skip "set NETBENCH_CONDA_PYTHON to a Python with tensorstore"
	assert_reader_agrees "$NETBENCH_CONDA_PYTHON" tensorstore
}

@test "an unmarked script in the chunk-cache trap is told so, and with a larger cache is not" {
	"$PYTHON" "$HERE/frames.py" make
	run -1 probe --label trap --budget file_bytes_read=10MB -- "$PYTHON" "$HERE/frames.py" 1000000
	assert_contains "$output" '[duplicate]'
	assert_contains "$(of_last findings message "rule = 'duplicate'")" 'run42.h5 was read 32 times'
	assert_contains "$(of_last findings message "rule = 'duplicate'")" rdcc_nbytes
	assert_equal "$(of_run files_exact) $(of_last files path "kind = 'data'")" '1 run42.h5'
	assert_between "$(of_last files 'count(*)' "kind = 'code' AND reads")" 50 5000

	probe --label cached --budget file_bytes_read=10MB -- "$PYTHON" "$HERE/frames.py" 8000000
	assert_equal "$(of_last findings rule "rule = 'duplicate'")" ''
	assert_between "$(of_run file_bytes_read)" "$(($(stat -c %s run42.h5) - 5000))" "$(($(stat -c %s run42.h5) + 5000))"
	run -1 netbench compare cached trap --gate file_bytes_read=10
	assert_contains "$output" file_bytes_read
}

@test "every way to read and write has its offset" {
	probe -- "$SUBJECT" every_call
	assert_equal "$(accesses read)" '0 1,100 2,1 7,200 7,8 3,11 5,300 6,16 8,24 9,400 10,33 11'
	assert_equal "$(accesses write)" '0 10,50 11,0 12,12 7,500 13,600 7'
	assert_equal "$(of_run 'file_reads, file_bytes_read, file_writes, file_bytes_written, files_exact')" '11|69|6|60|1'
}

@test "stdio's reads and writes are seen, up to the last one at the exit" {
	probe -- "$SUBJECT" streams
	assert_equal "$(of_last files 'path, bytes_written' "writes AND kind = 'data'")" 'copy|9000'
	assert_between "$(of_last files bytes_read "path LIKE '%/data'")" 20002 100000
}

@test "a pipe that gets a closed file's number is not taken for the file" {
	probe -- "$SUBJECT" reuse
	assert_equal "$(accesses read) $(accesses write)" '0 1,0 1,0 1,0 1,0 1 '
}

@test "failed opens are counted, and what a program prints is not data" {
	PATH=$PWD/shims/:$PATH probe -- sh -c 'cat missing ./missing data >printed 2>/dev/null; test -e absent; dd if=data of=copy bs=50000'
	assert_equal "$(of_last files 'path, failed_opens, bytes_read, distinct_bytes_read, bytes_written' "kind = 'data' ORDER BY path" | paste -s -d ' ')" \
		'absent|1|0|0|0 copy|0|0|0|100000 data|0|200000|100000|0 missing|2|0|0|0 printed|0|0|0|0'
}

@test "each access belongs to its phase, and only the measured one counts" {
	probe --measure second -- sh -c 'head -c 10 data; netbench mark phase second; head -c 200 data'
	assert_equal "$(of_last file_accesses 'phase, bytes' | paste -s -d ' ')" 'start|10 second|200'
	assert_equal "$(of_run 'file_reads, file_bytes_read')" '1|200'
}

@test "what was recorded survives SIGSEGV and SIGKILL" {
	ulimit -c 0
	run -1 probe -- "$SUBJECT" crash
	assert_equal "$(of_run 'status, signal, file_reads, files_exact')" 'crashed|SIGSEGV|5000|1'
	run -1 probe -- "$SUBJECT" killed
	assert_equal "$(of_run 'signal, file_reads, files_exact')" 'SIGKILL|5000|1'
}

@test "totals stay exact when there are more reads than rows" {
	probe -- "$SUBJECT" many
	assert_equal "$(of_run 'file_reads, files_exact') $(of_last file_accesses 'count(*)')" '1200000|1 200000'
	assert_equal "$(of_last files 'reads, distinct_bytes_read' "kind = 'data'")" '1200000|4096'
}

@test "with packets, files are recorded too" {
	need_root
	track --filter 'tcp port 9' --interface lo -- "$SUBJECT" every_call
	assert_equal "$(of_run "attribution != 'probe', file_reads, files_exact")" '1|11|1'
}

@test "--no-files leaves the figures unknown" {
	probe --no-files -- "$SUBJECT" once
	assert_equal "$(of_run 'file_reads, files_exact') $(of_last files 'count(*)')" 'NULL|NULL 0'
}

@test "small reads, reads of too much and files that are not there are each found" {
	"$PYTHON" "$HERE/frames.py" make
	probe --measure read -- "$PYTHON" "$HERE/wasteful.py" small_reads
	assert_contains "$(of_last findings message "rule = 'tiny-reads'")" 'small reads'
	probe --measure read -- "$PYTHON" "$HERE/wasteful.py" one_value_of_each_chunk
	assert_contains "$(of_last findings rule)" amplification
	probe --measure read -- "$PYTHON" "$HERE/wasteful.py" absent_files
	assert_contains "$(of_last findings message "rule = 'missing-probes'")" '200 of'
}

@test "writing a chunk frame by frame is rewriting, and writing it whole is not" {
	for scene in write_hdf5 write_zarr; do
		probe --measure write -- "$PYTHON" "$HERE/wasteful.py" "$scene" 1
		assert_equal "$(of_last findings rule "rule IN ('rewrite', 'duplicate')")" rewrite
		assert_contains "$(of_last findings message "rule = 'rewrite'")" 'written back 15 times'
		probe --measure write -- "$PYTHON" "$HERE/wasteful.py" "$scene" 16
		assert_equal "$(of_last findings rule "rule IN ('rewrite', 'duplicate')")" ''
	done
}

@test "the suites take the user's own data, and name the chunk-cache trap and many small reads" {
	once=(--repeat 1 --warmup 0)
	"$PYTHON" "$HERE/frames.py" make
	netbench generate mine.zarr --format zarr2 --shape 500,500 --chunks 10,10 --dtype uint16
	probe zarr/array "${once[@]}" --param url=mine.zarr --param reader=zarr --param way=all
	assert_contains "$(of_last findings message "rule = 'tiny-reads'")" '2,500 files such as mine.zarr/'
	probe detector/file "${once[@]}" --param url=run42.h5 --param dataset=frames --param reader=native --param way=frames
	assert_contains "$(of_last findings message "rule = 'duplicate'")" 'run42.h5 was read 32 times'
	probe stream/files "${once[@]}" --param url=. --param dataset=frames --param batch=1 --param processes=1
	assert_contains "$(of_last findings message "rule = 'duplicate'")" 'run42.h5 was read 32 times'
}
