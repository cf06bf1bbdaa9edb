#!/usr/bin/env bats
# HDF5 files read by each method, and generated ones read by h5py.
load ../common
load ../nginx
load hdf5
run_tests_on_served_files

fill_served() {
	peer write_assorted >expected
	peer write_awkward >scaled-crc
	[[ ! -d $CORPUS ]] || ln -s "$(realpath "$CORPUS")/arrays" arrays
	start_nginx . 'location /private { return 404; }'
}

@test "the corpus gives its listed CRCs by each method, from disk and through nginx" {
	need_corpus
	awk -F '\t' '$3 == "hdf5" { print $1, $2, $6 }' "$CORPUS/arrays.tsv" >list
	for place in "$SERVED/" "$NGINX_HTTP/"; do
		check_listed list "$place" --method library
		check_listed list "$place" --method direct
		check_listed list "$place" --processes 2
	done
}

@test "h5py's filters, layouts, types and unwritten chunks read right" {
	check_listed "$SERVED/expected" "$SERVED/" --method library
	check_listed "$SERVED/expected" "$NGINX_HTTP/" --method direct
	# The file fits in one usual block, so only small ones leave any chunk to be fetched.
	check_listed "$SERVED/expected" "$NGINX_HTTP/" --method direct --block 1KiB
}

@test "hdf5plugin's blosc, zstd and bitshuffle read right, and it reads ours" {
	need_conda hdf5plugin
	conda_peer write_plugins >"$SERVED/plugins"
	mv plugins.h5 "$SERVED"
	for place in "$SERVED/" "$NGINX_HTTP/"; do
		check_listed "$SERVED/plugins" "$place" --method library
		check_listed "$SERVED/plugins" "$place" --method direct
		check_listed "$SERVED/plugins" "$place" --processes 2
	done
	for codec in none blosc blosc-lz4 zstd bitshuffle-lz4; do
		generate "ours-$codec" --format hdf5 --shape 5,60,70 --codec "$codec"
	done
	assert_equal "$(conda_peer crcs data ours-* | uniq)" "$(sum_of ours-none --dataset data)"
}

@test "seeded slices equal NumPy's by each method" {
	peer slices "$SERVED/assorted.h5" gzip big_endian group/contiguous sparse
}

@test "h5py reads what generate writes, which is the same every time" {
	generate plain --format hdf5 --shape 5,60,70 --dataset entry/frames
	for codec in none gzip shuffle+gzip+fletcher32 bitshuffle-lz4 zstd blosc; do
		generate "$codec" --format hdf5 --shape 5,60,70 --chunks 2,32,99 --codec "$codec" \
			--dataset entry/frames
		assert_equal "$(sum_of "$codec" --dataset entry/frames --method library)" \
			"$(sum_of plain --dataset entry/frames)"
	done
	assert_equal "$(peer crcs entry/frames plain none gzip shuffle* bitshuffle* | uniq)" \
		"$(sum_of plain --dataset entry/frames)"
	generate one --format lindi --shape 30000,3 --groups 3
	generate two --format lindi --shape 30000,3 --groups 3
	diff -r one two
}

@test "generate refuses what HDF5 cannot hold" {
	run -2 generate x --format hdf5 --shape 9,9 --codec shufle+gzip
	assert_contains "$output" "did you mean 'shuffle'?"
	run -2 generate x --format hdf5 --shape 70000,70000 --chunks 70000,70000
	assert_contains "$output" "under 4 GiB"
	[[ ! -e x ]]
}

@test "opening counts groups, datasets and attributes, and blocks and read-ahead save requests" {
	generate "$SERVED/s.nwb" --format nwb --shape 40000,3 --datasets 2 --groups 20
	assert_contains "$(hread "$SERVED/s.nwb")" "31 groups, 49 datasets and 250 attributes"
	logged_read "$NGINX_HTTP/s.nwb" --block 4KiB
	small=${#REQUESTS[@]}
	assert_equal "${REQUESTS[0]}" "GET|/s.nwb|bytes=0-4095|206|4096"
	assert_equal "$(printf '%s\n' "${REQUESTS[@]}" | sort | uniq -d)" ""
	logged_read "$NGINX_HTTP/s.nwb" --block 4KiB --readahead 7
	assert_equal "${REQUESTS[0]}" "GET|/s.nwb|bytes=0-32767|206|32768"
	assert_between "${#REQUESTS[@]}" 2 $((small / 2))
	logged_read "$NGINX_HTTP/s.nwb" --block 1MiB
	assert_equal "${#REQUESTS[@]}" 1
}

@test "chunks that came with the metadata are not fetched again" {
	generate "$SERVED/few.h5" --format hdf5 --shape 40,100,100 --codec shuffle+gzip --values random
	generate "$SERVED/flat.h5" --format hdf5 --shape 4,100,100
	for file in few.h5 flat.h5; do
		logged_read "$NGINX_HTTP/$file" --dataset data --slice :3
		assert_equal "${#REQUESTS[@]}" 1
		assert_equal "$(sum_of "$NGINX_HTTP/$file" --dataset data)" \
			"$(sum_of "$SERVED/$file" --dataset data --method library)"
	done
}

@test "a chunk too big for the cache is fetched for each frame, unless --chunk-cache holds it" {
	generate "$SERVED/deep.h5" --format hdf5 --shape 9,512,1024 --chunks 9,512,1024 --codec zstd
	bytes=$(stat -c %s "$SERVED/deep.h5")
	logged_read "$NGINX_HTTP/deep.h5" --dataset data --batch 1
	assert_between "$(logged_bytes)" $((8 * bytes)) $((10 * bytes))
	logged_read "$NGINX_HTTP/deep.h5" --dataset data --batch 1 --chunk-cache 16MiB
	assert_equal "$(logged_bytes)" "$bytes"
}

@test "--download reads a copy, and replaces nothing" {
	grep ' gzip ' "$SERVED/expected" >list
	check_listed list "$NGINX_HTTP/" --download copy
	cmp copy "$SERVED/assorted.h5"
	refused 2 "File exists" "$NGINX_HTTP/latest.h5" --download copy
	refused 2 "404" "$NGINX_HTTP/none.h5" --download other
	[[ ! -e other ]]
}

@test "a download or an index that is cut short leaves no file" {
	start_origin "$SERVED" --latency-ms 50 --bandwidth-mbit 0.2
	mkdir out
	for option in --download --write-index; do
		run -124 timeout 1 "$BUILD/netbench-read" "$ORIGIN/assorted.h5" --block 1 "$option" out/made
	done
	assert_equal "$(ls -A out)" ""
}

@test "external links are followed, but never from a server to a local file" {
	crc=$(sum_of "$SERVED/assorted.h5" --dataset gzip)
	assert_equal "$(sum_of "$SERVED/awkward.h5" --dataset beside)" "$crc"
	assert_equal "$(sum_of "$NGINX_HTTP/awkward.h5" --dataset beside)" "$crc"
	for dataset in absolute outside; do
		hread "$SERVED/awkward.h5" --dataset "$dataset"
		refused 2 "'$dataset'" "$NGINX_HTTP/awkward.h5" --dataset "$dataset"
		refused 2 "'$dataset'" "$NGINX_HTTP/awkward.h5" --dataset "$dataset" --download "$dataset"
	done
}

@test "a filter that only libhdf5 has is left to it" {
	assert_equal "$(sum_of "$SERVED/awkward.h5" --dataset scaled)" "$(cat "$SERVED/scaled-crc")"
	refused 2 "use --method library" "$SERVED/awkward.h5" --dataset scaled --method direct
}

@test "a dataset whose filter cannot be read does not stop an index" {
	refused 2 "only together with LZ4" "$SERVED/awkward.h5" --dataset only_shuffled
	run -0 hread "$SERVED/awkward.h5" --write-index index.json
	assert_contains "$output" "'only_shuffled', so it is only linked"
}

@test "bad input gets one clear line" {
	seq 2000 >text.h5
	head -c 30000 "$SERVED/assorted.h5" >"$SERVED/cut.h5"
	refused 2 "text.h5 is not an HDF5 file" text.h5
	{ head -c 8 "$SERVED/latest.h5"; printf '\x7f'; tail -c +10 "$SERVED/latest.h5"; } >future.h5
	refused 2 "may need a newer libhdf5" future.h5
	refused 2 "is truncated" "$SERVED/cut.h5" --dataset gzip
	refused 2 "is truncated" "$NGINX_HTTP/cut.h5"
	refused 2 "did you mean 'gzip'?" "$SERVED/assorted.h5" --dataset gzp
	refused 2 "nearby datasets are group/contiguous, group/scalar, group/small" "$SERVED/assorted.h5" \
		--dataset group/nothing/like/it
	refused 2 "only types of a fixed size" "$SERVED/assorted.h5" --dataset strings
	refused 2 "matches 3 datasets" "$SERVED/assorted.h5" --dataset 'group/*'
	for way in --method=library --method=direct --processes=2; do
		refused 2 "unknown HDF5 filter 32999" "$SERVED/awkward.h5" --dataset unknown "$way"
		refused 2 "corrupt" "$SERVED/awkward.h5" --dataset corrupt "$way"
	done
	refused 2 "name what to read with --dataset" "$SERVED/assorted.h5" --slice 0
	refused 2 "need --stream" "$SERVED/assorted.h5" --dataset gzip --rate 5
}
