# What the drivers make of buckets, accounts and archives.
# shellcheck disable=SC2030,SC2031 # Each test chooses its own PYTHON.
# bats file_tags=unsanitized
load ../common
load ../native/native
load readers

# shown MODULE EXPRESSION
shown() {
	PYTHONPATH=$ROOT/cases/python "$PYTHON" -c "from netbench_readers import $1; print($2)"
}

@test "keys are escaped, and a bucket with dots goes in the path" {
	assert_equal "$(AWS_REGION=us-east-2 shown urls \
		'*map(urls.as_http, ["s3://b/behavior+ecephys.nwb", "s3://a.b/c d", "gs://b/#1"])')" \
		"https://b.s3.amazonaws.com/behavior%2Becephys.nwb https://s3.us-east-2.amazonaws.com/a.b/c%20d https://storage.googleapis.com/b/%231"
}

@test "single sign-on and a container's credentials are not taken for none" {
	export AWS_CONFIG_FILE=config
	printf '[default]\nregion = eu-west-1\n[profile lab]\nsso_session = lab\n' >config
	assert_equal "$(shown aws 'aws.has_credentials()')" False
	assert_equal "$(AWS_PROFILE=lab shown aws 'aws.has_credentials()')" True
	assert_equal "$(AWS_CONTAINER_CREDENTIALS_FULL_URI=unused shown aws 'aws.has_credentials()')" True
}

@test "ros3 gets a profile's keys, and on HDF5 2 always a region" {
	assert_equal "$(shown hdf5_sources '*(hdf5_sources.ros3_settings("https://b.s3.eu-west-2.amazonaws.com/k", major)
		for major in (1, 2))')" "{} {'aws_region': b'eu-west-2'}"
	netbench generate a+b.h5 --format hdf5 --shape 4,8,8 --chunks 1,8,8
	start_cloud
	printf '[default]\naws_access_key_id = ID\naws_secret_access_key = se/cr+et\nregion = eu-west-1\n' >config
	assert_equal "$(AWS_CONFIG_FILE=config drive h5py-ros3 s3://private/a+b.h5 --dataset data | tail -n 1)" \
		"$(native_checksum a+b.h5 --dataset data)"
}

@test "an index is known by its content where its address has no suffix" {
	netbench generate nwb --format lindi --shape 100,3 --chunks 50,3 --datasets 1 --groups 1
	start_cloud
	netbench read "$CLOUD/public/nwb/session.nwb" --write-index download
	cp nwb/session.nwb blob
	assert_contains "$(drive h5py-fsspec "$CLOUD/asset/download" 2>&1)" "not an index"
	need_conda
	export PYTHON=$NETBENCH_CONDA_PYTHON
	assert_equal "$(drive kerchunk "$CLOUD/asset/download" --dataset acquisition/accelerometer/data | tail -n 1)" \
		"$(native_checksum blob --dataset acquisition/accelerometer/data)"
	assert_contains "$(drive kerchunk "$CLOUD/asset/blob" 2>&1)" "reads through an index"
}

@test "zarrs is skipped where zarr would quietly read without it" {
	need_conda
	cube a
	cat >zarrs.py <<-'PYTHON'
		from zarr.core.codec_pipeline import BatchedCodecPipeline
		from zarr.registry import register_pipeline

		class ZarrsCodecPipeline(BatchedCodecPipeline):
		    impl = "stands in for the Rust half"

		    @classmethod
		    def from_array_metadata_and_store(cls, array_metadata, store):
		        if type(store).__name__ != "LocalStore":
		            raise NotImplementedError
		        return cls(**vars(cls.from_codecs(array_metadata.codecs)))

		    from_codecs = BatchedCodecPipeline.from_codecs

		register_pipeline(ZarrsCodecPipeline)
	PYTHON
	start_cloud
	export PYTHON=$NETBENCH_CONDA_PYTHON
	assert_equal "$(drive zarrs a | tail -n 1)" "$(native_checksum a)"
	assert_contains "$(drive zarrs "$CLOUD/azure/a" 2>&1)" "skipped: zarrs cannot read"
}
