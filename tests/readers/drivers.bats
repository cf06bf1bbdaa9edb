# Drivers run alone: their results, their JSON and their refusals.
# bats file_tags=unsanitized
load ../common
load readers

setup() {
	common_setup
	mkdir -p served/bucket
	netbench generate served/bucket/frames.h5 --format hdf5 --shape 4,8,8 --chunks 1,8,8 --codec gzip
	FRAMES=served/bucket/frames.h5
}

teardown() {
	common_teardown
}

@test "each way of reading gives NumPy's answer for random slices" {
	PYTHONPATH=$ROOT/cases/python "$PYTHON" "$BATS_TEST_DIRNAME/selection_check.py" >got 2>expected
	assert_equal "$(wc -l <expected)" 64
	grep '=' got | diff expected -
}

@test "alone, a driver saves its phases, memory, checksum and versions, but no secret" {
	start_origin served
	drive h5py-fsspec "$ORIGIN/bucket/frames.h5?sig=hunter2" --dataset data --name frames \
		--storage-option 'headers={"X-Key": "hunter2"}' --json out.json
	refute_contains "$(<out.json)" hunter2
	assert_equal "crc32=$(jq -r .checksum out.json)" "$(native_checksum "$FRAMES" --dataset data)"
	assert_equal "$(jq -c '[.netbench_driver, .case, .status, .measure, .params.reader,
		.metrics.useful_bytes, [.phases[] | select(.finished).phase]]' out.json)" \
		'[1,"frames","ok","read","h5py-fsspec",512,["start","import","open","read","exit"]]'
	assert_equal "$(jq -r .info.h5py out.json)" "$("$PYTHON" -c 'import h5py; print(h5py.__version__)')"
	assert_between "$(jq .peak_rss_bytes out.json)" 2e7 1e9
	assert_between "$(jq '([.phases[].wall_s] | add) / .total_s' out.json)" 0.5 1
}

@test "a failure and a skip are saved too" {
	run -1 drive h5py missing.h5 --dataset data --json failed.json
	assert_equal "$(jq -c '[.status, .checksum, (.phases[-1] | .phase, .finished)]' failed.json)" \
		'["failed",null,"open",false]'
	assert_contains "$(jq -r .reason failed.json)" FileNotFoundError
	PYTHONPATH=$ROOT/cases/python "$PYTHON" -S -m netbench_readers mdio x --json skipped.json
	assert_equal "$(jq -r '.status + ": " + .reason' skipped.json)" "skipped: install multidimio for $PYTHON"
}

@test "opening counts the same objects as the native reader" {
	netbench generate nwb --format lindi --shape 100,3 --chunks 50,3 --datasets 2 --groups 3
	drive h5py nwb/session.nwb --json out.json
	assert_contains "$(netbench read nwb/session.nwb)" \
		"$(jq -r '.metrics | "\(.groups) groups, \(.datasets) datasets and \(.attributes) attributes"' out.json)"
}

@test "direct chunks give zeros where there is no fill value, and leave odd numbers to libhdf5" {
	crc=$("$PYTHON" "$ROOT/tests/hdf5/peers.py" write_unusual | awk '$2 == "unfilled" { print $3 }')
	assert_contains "$(drive h5py unusual.h5 --dataset unfilled --method direct)" "crc32=$crc"
	run -0 drive h5py unusual.h5 --dataset nbit --method direct
	assert_contains "$output" "skipped: only libhdf5 converts"
}

@test "an option that a reader lacks skips it rather than being ignored" {
	run -0 drive zarr x --block 1MiB
	assert_equal "$output" 'skipped: zarr has no equivalent of --block'
}

@test "a saved result holds no password or token from a URL" {
	for user in s3cret me:s3cret; do
		run -0 drive h5py "https://$user@127.0.0.1/a.h5?sig=s3cret" --json out.json
		refute_contains "$(<out.json)" s3cret
		assert_equal "$(jq -r .params.url out.json)" "https://REDACTED@127.0.0.1/a.h5?sig=REDACTED"
	done
}

@test "bad input gets one line" {
	while IFS='|' read -r option complaint; do
		run -2 drive h5py "$FRAMES" --dataset data "$option"
		assert_contains "${lines[-1]}" "$complaint"
		refute_contains "$output" Traceback
	done <<-'CASES'
		--slice=9|9 is out of range for an axis of 4
		--slice=a:b|neither an index nor
		--slice=0,0,0,0|more than the array's 3 axes
		--dataset=nope|no dataset 'nope'
		--threads=0|a whole number from 1
		--json=nowhere/out.json|cannot write nowhere/out.json
	CASES
}
