# Array readers under the probe, as a user with no rights: the ledger must equal nginx's log.
# bats file_tags=unsanitized
load ../common
load ../nginx
load ../readers/readers
load live
load sudoer
load sources

run_tests_with_both_sources

setup_file() {
	start_lab_witness
	cp -r "$ROOT/cases/python" "$LAB/python"
	cd "$BATS_FILE_TMPDIR/www" || return
	netbench generate bucket --format lindi --shape 60000,3 --datasets 2 --groups 2
	netbench generate bucket/v2.mdio --format mdio --zarr-format 2 --shape 48,32,32 --chunks 16,16,16
}

# fsspec splits a URL at "::".
SECURE_IPV6=${NGINX_HTTPS/127.0.0.1/[0:0:0:0:0:0:0:1]}
# Debian's zarr 2 takes its brackets for a glob too.
ZARR_BASE=${NETBENCH_CONDA_PYTHON:+$SECURE_IPV6}
ZARR_BASE=${ZARR_BASE:-${NGINX_HTTPS-}}
HDF5=(session.nwb --dataset acquisition/accelerometer/data --slice '0:30000,0:3')
ZARR=(v2.mdio --dataset amplitude --slice ':,:,20')

# witnessed READER BASE_URL FILE OPTION...
witnessed() {
	run track_with probe -- "${NETBENCH_CONDA_PYTHON:-$PYTHON}" -m netbench_readers "$1" "$2/bucket/$3" "${@:4}"
	[[ $(last status) != skipped ]] || skip "$(last reason)"
	assert_equal "crc32=$(last checksum)" "$(native_checksum "$BATS_FILE_TMPDIR/www/bucket/$3" "${@:4:4}")"
	assert_ledger_is_log "$(last requests)"
}

@test "h5py over fsspec" {
	witnessed h5py-fsspec "${BASES[0]}" "${HDF5[@]}" --cache-type none
	witnessed h5py-fsspec "$SECURE_IPV6" "${HDF5[@]}"
}

@test "h5py with ros3" {
	witnessed h5py-ros3 "${BASES[0]}" "${HDF5[@]}"
	witnessed h5py-ros3 "${BASES[1]}" "${HDF5[@]}"
}

@test "zarr" {
	witnessed zarr "${BASES[0]}" "${ZARR[@]}"
	witnessed zarr "$ZARR_BASE" "${ZARR[@]}"
}

@test "tensorstore" {
	need_conda
	witnessed tensorstore "${SECURE[0]}" "${ZARR[@]}"
	witnessed tensorstore "${BASES[1]}" "${ZARR[@]}"
}

@test "a dask cluster, whose own connections are internal" {
	witnessed dask "$ZARR_BASE" "${ZARR[@]}" --workers 2 --threads 2 --rechunk 2,1,1
	assert_equal "$(of_last connections 'count(*) > 1' internal)" 1
	assert_equal "$(of_last connections 'DISTINCT peer LIKE '"'%:${NGINX_HTTPS##*:}'" "NOT internal AND transport = 'tcp'")" 1
}
