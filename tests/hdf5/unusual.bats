#!/usr/bin/env bats
# Where HDF5 allows more than NumPy and Zarr do: odd types, no fill value, links and other files.
load ../common
load ../nginx
load hdf5
run_tests_on_served_files

fill_served() {
	echo local >own.txt
	peer write_unusual >unusual
	peer write_linked >linked
	mkdir failing
	cp -r linked.h5 parts failing
	start_nginx . 'location /failing/parts/0.h5 { return 503; }'
}

@test "odd numbers, padded strings and unwritten items read as in h5py, also through an index" {
	check_listed "$SERVED/unusual" "$SERVED/"
	check_listed "$SERVED/unusual" "$SERVED/" --method library
	run -0 hread "$SERVED/unusual.h5" --write-index unusual.h5
	assert_contains "$output" "'long_double', so it is only linked"
	check_listed "$SERVED/unusual" "" --format references
	assert_equal "$(jq -r '.refs[".zattrs"]' unusual.h5)" '{"bits":258,"spaced":"ab"}'
}

@test "a chunk with no fill value is zeros, not what the buffer held before" {
	data=("$SERVED/unusual.h5" --dataset unfilled)
	hread "${data[@]}" --method library --stream - --batch 10 --readahead 0 >streamed
	cmp streamed "$SERVED/unfilled.bin"
	assert_equal "$(sum_of "${data[@]}" --method library --mode chunks)" \
		"$(sum_of "${data[@]}" --slice :10 --mode chunks)"
}

@test "virtual datasets, relative soft links and cycles read right, also through an index" {
	check_listed "$SERVED/linked" "$SERVED/"
	check_listed "$SERVED/linked" "$NGINX_HTTP/"
	run -0 hread "$NGINX_HTTP/linked.h5" --dataset virtual
	refute_contains "$output" "fill values"
	run -0 hread "$NGINX_HTTP/linked.h5" --write-index linked.h5
	assert_contains "$output" "the index leaves out 'elsewhere'"
	check_listed "$SERVED/linked" "" --format references
	assert_equal "$(jq -r '.refs["g/y/.zattrs"]' linked.h5)" '{"_SOFT_LINK":{"path":"/g/x"}}'
	assert_equal "$(jq -r '.refs["frames/0/.zattrs"]' linked.h5)" '{"home":null}'
	refute_contains "$(jq -r '.refs["outside/0"] | ltrimstr("base64:") | @base64d' linked.h5)" local
}

@test "a glob takes soft links to datasets" {
	hread "$SERVED/linked.h5" --dataset g/x --stream - >once
	hread "$SERVED/linked.h5" --dataset 'g/*' --stream - | cmp - <(cat once once)
}

@test "a linked file that is absent is told of, and one that the server fails on is an error" {
	cp -r "$SERVED/linked.h5" "$SERVED/parts" .
	rm parts/0.h5
	run -0 hread linked.h5 --dataset virtual
	assert_contains "$output" "fill values in place of its source 0.h5"
	assert_contains "$output" "crc32=$(peer crcs virtual linked.h5)"
	run -0 hread linked.h5 --dataset 'frames/*' --stream null
	assert_contains "$output" "'frames/0' in linked.h5 is left out"
	failing=("$NGINX_HTTP/failing/linked.h5" --retries 0)
	refused 3 503 "${failing[@]}" --dataset virtual
	refused 3 503 "${failing[@]}" --dataset 'frames/*' --stream null
	refused 3 503 "${failing[@]}" --write-index index.json
}
