#!/usr/bin/env bats
# The origin under the clients that people read object stores with.
load ../common
load origin

@test "boto3 lists more than 1,000 keys, reads them, and gets S3's errors" {
	start_origin d --tls --ca-file ca.pem
	client boto3_lists_and_reads
}

@test "any prefix, delimiter, start and page size lists what a flat store would" {
	start_origin d
	client listings_match_a_flat_model
}

@test "a long listing is kept between pages only while its folder is unchanged" {
	mkdir d/bucket
	(cd d/bucket && seq 1000 2100 | xargs touch)
	start_origin d
	sleep 3 # Only a folder that has been quiet for a while is kept.
	keys_after() {
		fetch "$ORIGIN/bucket?list-type=2&start-after=$1" | grep -oP '<Key>\K[^<]*' | xargs
	}
	assert_equal "$(keys_after 2098)" '2099 2100'
	assert_equal "$(keys_after 2097)" '2098 2099 2100'
	touch d/bucket/3000
	assert_equal "$(keys_after 2098)" '2099 2100 3000'
}

# bats test_tags=unsanitized
@test "fsspec lists it, and zarr, h5py and ros3 read from it" {
	start_origin d
	client fsspec_zarr_and_ros3
}

# bats test_tags=unsanitized
@test "s3fs and tensorstore list it and read from it" {
	CLIENT_PYTHON=${NETBENCH_CONDA_PYTHON:-python3}
	"$CLIENT_PYTHON" -c 'import s3fs, tensorstore' 2>/dev/null ||
		skip "set NETBENCH_CONDA_PYTHON to a Python with s3fs and tensorstore"
	start_origin d
	client s3fs_and_tensorstore
}
