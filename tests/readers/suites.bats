# A tiny size of each built-in suite, with Debian's Python packages.
# bats file_tags=unsanitized
load ../common
load readers

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# tiny TARGET [KEY=VALUE]...: no run may go wrong, and each that is skipped must say why.
tiny() {
	local target=$1
	shift
	netbench time "$target" --repeat 1 --warmup 0 --param=size=tiny "${@/#/--param=}"
	assert_equal "$(sql "SELECT count(*) FROM results WHERE status != 'ok' AND
		NOT (status = 'skipped' AND reason LIKE 'install %')")" 0
}

assert_ok() {
	local reader
	for reader; do assert_contains " $(readers_with ok) " " $reader "; done
}

@test "many-chunks" {
	tiny many-chunks latency_ms=1
	assert_ok native zarr zarr-fsmap zarr-fsstore dask
	assert_equal "$(sql "SELECT DISTINCT value + 0.0 FROM metrics WHERE name = 'useful_bytes'")" 163840.0
}

@test "zarr: zarr 2 and dask read format 2, and ask for zarr 3 otherwise" {
	tiny zarr reader=native concurrency=4
	tiny zarr layout=format-2 concurrency=4
	tiny zarr/read-all layout=sharded reader=zarr
	assert_ok native zarr dask
	assert_equal "$(sql "SELECT case_name, count(DISTINCT checksum) FROM results GROUP BY 1" | xargs)" \
		'array|2 chunk-by-chunk|1 read-all|1'
	assert_contains "$(sql 'SELECT reason FROM results ORDER BY run_id DESC LIMIT 1')" 'zarr>=3'
}

@test "seismic" {
	tiny seismic/slice latency_ms=1 reader=native
	tiny 'seismic/*slice' latency_ms=1 direction=depth codec=zfp
	assert_ok native zarr dask
}

@test "lindi: every run of a Python reader has the slice's checksum" {
	tiny lindi latency_ms=1
	assert_ok native h5py h5py-fsspec
	assert_equal "$(sql "SELECT count(DISTINCT coalesce(checksum, 0)) FROM results
		WHERE status = 'ok' AND params ->> 'reader' != 'native'")" 1
}

@test "lindi: caches and consolidated metadata save requests" {
	netbench track --capture probe --repeat 1 --warmup 0 --param size=tiny --param latency_ms=1 \
		--param reader=h5py-fsspec lindi/slice-disk-cache lindi/slice-again
	netbench track --capture probe --repeat 1 --warmup 0 --param size=tiny --param latency_ms=1 \
		--param reader=zarr-group lindi/slice-zarr
	assert_equal "$(sql "SELECT coalesce(params ->> 'disk_cache', 'again'), requests > 0 FROM results
		WHERE case_name != 'slice-zarr' AND status = 'ok' ORDER BY 1" | xargs)" 'again|0 empty|1 filled|0'
	assert_equal "$(sql "SELECT params ->> 'metadata' FROM results
		WHERE case_name = 'slice-zarr' AND status = 'ok' ORDER BY requests, 1 DESC" | xargs)" 'consolidated separate'
}

@test "detector" {
	tiny detector codec=bitshuffle-lz4 cache=cold threads=2 processes=2 chunk=part
	assert_equal "$(readers_with ok)|$(readers_with skipped)" 'h5py native|'
}

@test "url aims a suite at other data, and python sets two interpreters side by side" {
	mkdir served
	netbench generate served/mine.zarr --format zarr2 --shape 8,8 --chunks 4,4 --seed 7
	start_origin served
	ln -s "$PYTHON" other-python
	tiny many-chunks "url=$ORIGIN/mine.zarr" reader=zarr "python=$PYTHON" "python=$PWD/other-python"
	assert_equal "crc32=$(sql 'SELECT DISTINCT checksum FROM results')" "$(native_checksum served/mine.zarr)"
	assert_equal "$(sql "SELECT value FROM info WHERE name = 'interpreter' ORDER BY run_id" | xargs)" \
		"$PYTHON $PWD/other-python"
}

@test "a reader that silently reads nothing is wrong" {
	cat >sitecustomize.py <<-'PY'
		import numpy, zarr
		zarr.Array.__getitem__ = lambda array, _: numpy.zeros(array.shape, array.dtype)
	PY
	PYTHONPATH=$PWD run -1 netbench time zarr/read-all --param size=tiny --param layout=format-2 \
		--param reader=zarr
	assert_equal "$(readers_with wrong)" zarr
}
