#!/usr/bin/env bats
# `netbench map` against what h5py and zarr say of files that they wrote.
load ../common
load ../nginx
load ../hdf5/hdf5
load native

PEERS=$BATS_TEST_DIRNAME/map_peers.py

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir www
	"$PYTHON" "$PEERS" write_hdf5 www/old.nwb
	"$PYTHON" "$PEERS" write_hdf5 www/new.nwb latest
	# As an archive does, /asset redirects to a link with a new signature each time.
	# shellcheck disable=SC2016 # The variable is nginx's.
	start_nginx www 'location = /asset { return 302 /old.nwb?Expires=1&Signature=$request_id; }'
	export WWW=$PWD/www
}

teardown_file() {
	stop_background "$BATS_FILE_TMPDIR"
}

peers() {
	"$PYTHON" "$PEERS" "$@"
}

# tracked [OPTION]... -- COMMAND...: sets RUN.
tracked() {
	netbench track --capture probe --no-profile "$@" >/dev/null 2>track.log || fail "$(<track.log)"
	RUN=$(sql 'SELECT max(run_id) FROM results')
}

# mapped FILTER [OPTION]...: a part of the last run's map.
mapped() {
	netbench map "$RUN" --json "${@:2}" | jq -cr "$1"
}

@test "every dataset's figures are those of h5py's chunk table: remote, redirected and local" {
	need_hdf5
	tracked -- "$PYTHON" "$PEERS" read_hdf5 "$NGINX_HTTP/asset" bytes
	netbench map "$RUN" --json | peers check_hdf5 "$WWW/old.nwb"
	netbench map "$RUN" --json --dataset cube --slice :,:,40 | peers check_needed "$WWW/old.nwb"
	assert_equal "$(mapped '.files[] | .name, .format, .datasets[0].codecs' | xargs)" \
		"$NGINX_HTTP/asset NWB shuffle+gzip"
	tracked -- "$PYTHON" "$PEERS" read_hdf5 "$WWW/new.nwb" none alias flat sparse words
	netbench map "$RUN" --json | peers check_hdf5 "$WWW/new.nwb"
	run -0 netbench map "$RUN"
	assert_contains "$output" "had been read before"
	assert_contains "$output" "not chunked"
}

@test "a mirror that holds only what was read is enough, with the server stopped" {
	need_hdf5
	start_origin "$WWW"
	tracked --mirror m -- "$PYTHON" "$PEERS" read_hdf5 "$ORIGIN/old.nwb"
	stop_background .
	netbench map "$RUN" --json --dataset cube --slice :,:,40 | peers check_needed "$WWW/old.nwb"
	assert_equal "$(mapped '.files[0].datasets[0].name')" acquisition/cube
	rm -r m
	refuses 2 "read through a mirror" map "$RUN"
}

@test "the proposed chunks give a depth slice for the predicted bytes" {
	need_hdf5
	tracked -- "$PYTHON" "$PEERS" read_hdf5 "$WWW/old.nwb"
	read -r chunks predicted < <(mapped '.slice.proposal | "\(.chunks | join(",")) \(.costs[0].bytes_proposed)"' \
		--dataset cube --slice :,:,40)
	run -0 netbench map "$RUN" --dataset cube --slice '[:, :, 40]'
	assert_contains "$output" "chunks=(${chunks//,/, })"
	assert_equal "$(mapped '[.slice.proposal.costs[].slice]' --dataset cube --slice :,:,40)" \
		'[":,:,40","0,:,:",":,0,:","0,0,:"]'
	assert_between "$predicted" 1 $(($(mapped .slice.split.needed --dataset cube --slice :,:,40) / 5))
	peers write_hdf5 again.h5 earliest "$chunks"
	tracked -- "$PYTHON" "$PEERS" read_hdf5 again.h5
	assert_between "$(mapped .slice.split.needed --dataset cube --slice :,:,40)" \
		$((predicted * 8 / 10)) $((predicted * 12 / 10))
	assert_equal "$(mapped .slice.proposal --dataset cube --slice :,:,40)" null
}

# read_plain PATH_OR_URL SLICE [BLOCK_BYTES]: from 100 rows of 128 KiB that are not chunked.
read_plain() {
	tracked -- "$PYTHON" "$PEERS" read_plain "$@"
}

@test "without chunks, small gaps count against the layout and large ones against the reader" {
	need_hdf5
	peers write_plain plain.h5
	ranges='.slice | [.chunks_needed, .decoded_bytes, .reader_amplification < 1.1]'
	read_plain plain.h5 :,:,5
	assert_equal "$(mapped "$ranges" --slice :,:,5)" "[1,$((100 * 131072 - 255)),true]"
	run -0 netbench map "$RUN" --slice :,:,5
	assert_contains "$output" "Layout, 256×:"
	assert_contains "$output" "Chunks would help:"
	read_plain plain.h5 :,7
	assert_equal "$(mapped "$ranges" --slice :,7)" "[100,25600,false]"
	run -0 netbench map "$RUN" --slice :
	assert_contains "$output" "less of the dataset"
}

@test "the block size that map gives for read-ahead removes it, and is then not given again" {
	need_hdf5
	peers write_plain plain.h5
	start_origin .
	read_plain "$ORIGIN/plain.h5" 50
	assert_between "$(mapped '.slice.amplification | round' --slice 50)" 20 200
	block_bytes=$(netbench map "$RUN" --slice 50 | grep -oP 'block_size=\K\d+')
	read_plain "$ORIGIN/plain.h5" 50 "$block_bytes"
	assert_between "$(mapped '.slice.amplification | round' --slice 50)" 1 3
	assert_equal "$(netbench map "$RUN" --slice 50 | grep -c block_size)" 0
}

@test "Zarr 2 agrees with the store's keys, also with a codec that the native reader lacks" {
	peers write_zarr a.zarr nested
	tracked -- "$PYTHON" "$PEERS" read_zarr a.zarr
	netbench map "$RUN" --json | peers check_zarr a.zarr
	assert_equal "$(mapped '.files[0].datasets[0] | [.codecs, .chunks_touched]')" '["bz2",42]'

	peers write_zarr b.zarr flat
	rm "b.zarr/scale 1/0/1.1.2"
	start_origin .
	tracked --mirror m -- "$PYTHON" "$PEERS" read_zarr "$ORIGIN/b.zarr" consolidated
	stop_background .
	netbench map "$RUN" --json | peers check_zarr b.zarr
	assert_equal "$(mapped '.files[0].datasets[0].chunks_absent')" 1
}

@test "Zarr 3 agrees with the store's keys, and with the indexes of its shards" {
	need_conda zarr.codecs.sharding
	start_origin .
	for form in v3 shards; do
		"$CONDA" "$PEERS" write_zarr $form.zarr $form
		tracked -- "$CONDA" "$PEERS" read_zarr "$ORIGIN/$form.zarr"
		netbench map "$RUN" --json | "$CONDA" "$PEERS" check_zarr $form.zarr
	done
}

@test "a suite's origin is started again, and shards are mapped to their inner chunks" {
	cat >suite.json <<-'JSON'
		{"data": {"a.zarr": {"format": "zarr3", "shape": [32, 32, 32], "chunks": [16, 16, 16], "shards": [32, 32, 32]}},
		 "origin": {"tls": true},
		 "cases": [{"name": "read", "command": ["netbench", "read", "{origin}/a.zarr", "--slice", "0:16"]}]}
	JSON
	tracked suite.json --repeat 1
	assert_equal "$(mapped '.files[0].datasets[0] | [.bytes, [.touched[].index]]' --dataset a.zarr)" \
		"[32768,[[0,0,0],[0,0,1],[0,1,0],[0,1,1]]]"
}

@test "what cannot be mapped says why" {
	need_hdf5
	cp "$WWW/old.nwb" one.nwb
	cp "$WWW/old.nwb" two.nwb
	echo text >notes.txt
	tracked -- sh -c 'md5sum one.nwb two.nwb notes.txt'
	assert_equal "$(mapped '[.files[].format]')" '["NWB","NWB",null]'
	refuses 2 "choose one, as in --dataset" map "$RUN" --dataset flat
	refuses 2 "did you mean 'flat'" map "$RUN" --dataset flatt
	refuses 2 "out of range for axis 0" map "$RUN" --dataset two.nwb/flat --slice 99
	touch -d '+1 hour' one.nwb
	head -c 5000 "$WWW/old.nwb" >two.nwb
	touch -r notes.txt two.nwb
	run -0 netbench map "$RUN"
	assert_contains "$output" "changed since the run"
	assert_contains "$output" "truncated"
	netbench time -- true >/dev/null
	refuses 2 "'netbench track' records them" map $((RUN + 1))
}
