# Each reader's requests as netbench counts them, against nginx's access log.
# Those that Debian lacks run with NETBENCH_CONDA_PYTHON, as far as that environment has them.
# bats file_tags=unsanitized
load ../common
load ../nginx
load readers

SLICE=(--dataset acquisition/accelerometer/data --slice '0:30000,0:3')
DEPTH=(--dataset amplitude --slice ':,:,20')

setup_file() {
	export DATA=$BATS_FILE_TMPDIR/served
	mkdir "$DATA"
	netbench generate "$DATA/bucket" --format lindi --shape 60000,3 --datasets 2 --groups 2
	netbench generate "$DATA/bucket/v2.mdio" --format mdio --zarr-format 2 --shape 48,32,32 --chunks 16,16,16
}

setup() {
	common_setup
	need_root
	start_nginx "$DATA"
	export SSL_CERT_FILE=$NGINX_CA REQUESTS_CA_BUNDLE=$NGINX_CA AWS_CA_BUNDLE=$NGINX_CA
	export CURL_CA_BUNDLE=$NGINX_CA
	BUCKET=$NGINX_HTTPS/bucket
}

teardown() {
	common_teardown
}

log_has() {
	(($(wc -l <"$NGINX_LOG") >= $1))
}

# witnessed READER FILE [OPTION]...: the first four options name what is read.
witnessed() {
	local reader=$1 file=$2 requests
	shift 2
	run track -- "${NETBENCH_CONDA_PYTHON:-$PYTHON}" -m netbench_readers "$reader" "$BUCKET/$file" "$@"
	[[ $(sql 'SELECT status FROM results') != skipped ]] || skip "$(sql 'SELECT reason FROM results')"
	# tensorstore's threads race with OpenSSL's clean-up, and now and then crash after the read.
	[[ $reader/$(sql 'SELECT DISTINCT phase FROM crashes') == tensorstore/exit ]] ||
		assert_equal "$(sql 'SELECT status FROM results')" ok
	assert_equal "$(sql "SELECT requests_exact, 'crc32=' || checksum FROM results")" \
		"1|$(native_checksum "$DATA/bucket/$file" "${@:1:4}")"
	requests=$(sql 'SELECT requests FROM results')
	wait_until log_has "$requests"
	assert_equal "$requests" "$(wc -l <"$NGINX_LOG")"
	echo "# $reader: $requests requests" >&3
}

@test "h5py over fsspec, without a cache" {
	witnessed h5py-fsspec session.nwb "${SLICE[@]}" --cache-type none
	assert_between "$(wc -l <"$NGINX_LOG")" 10 100
}

@test "h5py with ros3, over plain HTTP" {
	BUCKET=$NGINX_HTTP/bucket witnessed h5py-ros3 session.nwb "${SLICE[@]}"
}

@test "dask's traffic between its own workers is left out" {
	witnessed dask v2.mdio "${DEPTH[@]}" --workers 2 --threads 2 --rechunk 2,1,1
	assert_equal "$(sql 'SELECT count(*) > 1 FROM connections WHERE internal')" 1
	assert_equal "$(sql 'SELECT phase FROM phases ORDER BY start_s' | xargs)" 'start import cluster open read exit'
}

@test "zarr" {
	witnessed zarr v2.mdio "${DEPTH[@]}"
}

@test "zarr through FSMap fetches one chunk at a time in 2.11, and only there" {
	need_conda
	start_origin "$DATA" --latency-ms 100
	track --measure read -- "${NETBENCH_CONDA_PYTHON:-$PYTHON}" -m netbench_readers zarr-fsmap "$ORIGIN/bucket/v2.mdio" "${DEPTH[@]}"
	[[ $(sql 'SELECT status FROM results') != skipped ]] || skip "$(sql 'SELECT reason FROM results')"
	assert_equal "$(sql 'SELECT max_concurrency = 1 FROM results')" \
		"$(sql "SELECT value LIKE '2.11.%' FROM info WHERE name = 'zarr'")"
}

@test "s3:// URLs go to the endpoint, with credentials or without" {
	need_conda
	start_origin "$DATA"
	export AWS_ENDPOINT_URL=$ORIGIN
	local reader key ran=0
	for reader in zarr tensorstore h5py-fsspec h5py-ros3; do
		local what=(v2.mdio "${DEPTH[@]}")
		[[ $reader != h5py* ]] || what=(session.nwb "${SLICE[@]}")
		for key in '' key; do
			AWS_ACCESS_KEY_ID=$key AWS_SECRET_ACCESS_KEY=$key PYTHON=$NETBENCH_CONDA_PYTHON \
				run -0 drive "$reader" "s3://bucket/${what[0]}" "${what[@]:1}"
			[[ $output != skipped:* ]] || continue
			assert_equal "${lines[-1]}" "$(native_checksum "$DATA/bucket/${what[0]}" "${what[@]:1}")"
			ran=1
		done
	done
	((ran)) || skip "$output"
}

@test "h5py-s3fs" {
	need_conda
	witnessed h5py-s3fs session.nwb "${SLICE[@]}"
}

@test "h5py-remfile" {
	need_conda
	witnessed h5py-remfile session.nwb "${SLICE[@]}"
}

@test "pynwb-fsspec" {
	need_conda
	witnessed pynwb-fsspec session.nwb "${SLICE[@]}"
}

@test "pynwb-s3fs" {
	need_conda
	witnessed pynwb-s3fs session.nwb "${SLICE[@]}"
}

@test "pynwb-remfile" {
	need_conda
	witnessed pynwb-remfile session.nwb "${SLICE[@]}"
}

@test "pynwb-lindi" {
	need_conda
	witnessed pynwb-lindi session.nwb.lindi.json "${SLICE[@]}"
}

@test "lindi" {
	need_conda
	witnessed lindi session.nwb.lindi.json "${SLICE[@]}"
}

@test "kerchunk" {
	need_conda
	witnessed kerchunk session.nwb.lindi.json "${SLICE[@]}"
}

@test "xarray" {
	need_conda
	witnessed xarray v2.mdio "${DEPTH[@]}"
}

@test "tensorstore" {
	need_conda
	witnessed tensorstore v2.mdio "${DEPTH[@]}"
}

@test "mdio" {
	need_conda
	witnessed mdio v2.mdio "${DEPTH[@]}"
}

@test "zarrs" {
	need_conda
	witnessed zarrs v2.mdio "${DEPTH[@]}"
}

@test "pynwb-ros3, over plain HTTP" {
	need_conda
	BUCKET=$NGINX_HTTP/bucket witnessed pynwb-ros3 session.nwb "${SLICE[@]}"
}
