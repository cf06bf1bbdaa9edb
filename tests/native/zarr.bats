#!/usr/bin/env bats
load ../common
load ../nginx
load native

need_zarr3() {
	[[ -x ${NETBENCH_CONDA_PYTHON-} ]] ||
		skip "set NETBENCH_CONDA_PYTHON to a Python with zarr 3 and tensorstore"
}

@test "every Zarr array of the corpus gives its CRC, from disk and through nginx" {
	need_corpus
	start_nginx "$CORPUS"
	local count=0
	while read -r path crc; do
		assert_equal "$path $(checksum "$CORPUS/$path")" "$path crc32=$crc"
		assert_equal "$path $(checksum "$NGINX_HTTP/$path")" "$path crc32=$crc"
		count=$((count + 1))
	done < <(awk -F '\t' '$3 ~ /^zarr/ { print $1, $6 }' "$CORPUS/arrays.tsv")
	((count > 0))
}

@test "random slices of what zarr 2 writes equal its own" {
	start_nginx .
	"$PYTHON" "$BATS_TEST_DIRNAME/peers.py" read_v2 "$NGINX_HTTP"
}

@test "zarr 2 reads what generate writes" {
	"$PYTHON" "$BATS_TEST_DIRNAME/peers.py" write_v2
}

@test "chunks from bitshuffle and from HDF5's fletcher32 decode" {
	"$PYTHON" "$BATS_TEST_DIRNAME/peers.py" hdf5_filters
}

# bats test_tags=unsanitized
@test "random slices of what zarr 3 writes equal its own" {
	need_zarr3
	start_nginx .
	"$NETBENCH_CONDA_PYTHON" "$BATS_TEST_DIRNAME/peers.py" read_v3 "$NGINX_HTTP"
}

# bats test_tags=unsanitized
@test "zarr 3 and tensorstore read what generate writes" {
	need_zarr3
	"$NETBENCH_CONDA_PYTHON" "$BATS_TEST_DIRNAME/peers.py" write_v3
}

@test "a whole array takes one request a chunk or shard, and a slice only what it needs" {
	cube plain
	cube sharded --shards 32,32,32
	start_nginx .
	assert_equal "$(checksum "$NGINX_HTTP/sharded")" "$(checksum "$NGINX_HTTP/plain")"
	wait_until awk 'END { exit NR < 11 }' "$NGINX_LOG"
	assert_equal "$(grep -c '|-|200|' "$NGINX_LOG") $(wc -l <"$NGINX_LOG")" "11 11"
	netbench read "$NGINX_HTTP/sharded" --slice 20
	netbench read "$NGINX_HTTP/plain" --slice 1,:16,:16
	wait_until awk 'END { exit NR < 16 }' "$NGINX_LOG"
	assert_equal "$(grep -o 'bytes=[-0-9]*' "$NGINX_LOG" | xargs)" \
		"bytes=-132 bytes=32768-65535 bytes=512-1023"
}

@test "a group gives its samples or names its arrays" {
	for version in 2 3; do
		netbench generate "v$version" --format mdio --shape 5,6,7 --zarr-format "$version"
		refuses 2 "did you mean 'amplitude'" read "v$version" --dataset amplitud
	done
	start_nginx .
	assert_equal "$(checksum "$NGINX_HTTP/v2")" "$(checksum v3/amplitude)"
	assert_equal "$(checksum "$NGINX_HTTP/v3")" "$(checksum v2 --dataset /amplitude)"
	rm v2/.zmetadata
	refuses 2 "with --dataset; it has amplitude, cdp_x" read v2
	refuses 2 "found no Zarr array" read "$NGINX_HTTP/nothing"
}

@test "a bad slice or bad metadata gets one line" {
	cube a --codec zstd
	refuses 2 "32 is out of range for axis 1" read a --slice :,32
	refuses 2 "40:50 is out of range" read a --slice 40:50
	refuses 2 "too many axes" read a --slice 1,1,1,1
	refuses 2 "step cannot be 0" read a --slice ::0
	refuses 2 "START:STOP" read a --slice x
	refuses 2 "START:STOP" read a --slice '0:1 5'
	refuses 2 "a list of indexes" read a --slice ':,[3,5]'
	assert_equal "$(netbench read a --slice ' [1 : 3, 5,] ' | tail -1)" "$(netbench read a --slice 1:3,5 | tail -1)"
	cp a/zarr.json good.json
	while IFS='|' read -r edit message; do
		jq "$edit" good.json >a/zarr.json
		refuses 2 "$message" read a
	done <<-'CASES'
		.codecs[1].name = "rot13"|unknown codec 'rot13'
		.data_type = "string"|unknown type 'string'
		.data_type = "r12"|unknown type 'r12'
		.scale = {"name": "x"}|the extension 'scale' is not supported
		.shape = [1e14, 1e14, 1]|exceeds the limit
		.shape = [1e6, 1e6, 1e3]|does not fit in memory
		.shape = [-1, 1, 1]|'shape' must list
		.shape = [32]|has 1 axes
		.fill_value = 70000|is not a valid uint16
		.chunk_grid.configuration.chunk_shape = [1e5, 1e5, 1e5]|limit of 16 GiB
		.chunk_grid.configuration.chunk_shape = [0, 1, 1]|are empty
		.chunk_grid.configuration.chunk_shape = [16, 16, 32]|its declared size is 16384
	CASES
}

@test "raw types are read, and an extension that need not be understood is passed over" {
	cube a
	rm a/c/0/0/0
	jq '.fill_value = 513' a/zarr.json >edited
	mv edited a/zarr.json
	expected=$(checksum a)
	jq '.data_type = "r16" | .fill_value = [1, 2] | .note = {"must_understand": false}' \
		a/zarr.json >edited
	mv edited a/zarr.json
	assert_equal "$(checksum a)" "$expected"
}

@test "a chunk that is cut or inflates too far is an error that names it" {
	for codec in none zstd blosc gzip zlib lz4 zfp; do
		cube "$codec" --codec "$codec" --dtype float32
		cube "big-$codec" --codec "$codec" --dtype float64
		truncate -s -20 "$codec/c/1/0/1"
		refuses 2 "$codec/c/1/0/1: " read "$codec"
		cp "big-$codec/c/1/0/1" "$codec/c/1/0/1"
		refuses 2 "its declared size" read "$codec" --slice 16
	done
	cube sharded --shards 32,32,32
	truncate -s -1 sharded/c/0/0/0
	refuses 2 "c/0/0/0: its index: crc32c: the checksum is wrong" read sharded
}

@test "an option for HDF5 is refused on Zarr, not ignored" {
	netbench generate a.zarr --format zarr3 --shape 8,8 >/dev/null
	run -2 netbench read a.zarr --method direct
	assert_contains "$output" "--method is for HDF5 files"
}

@test "what would pass for data, or cost it, is told or refused" {
	mkdir -p www/group
	netbench generate www/group/array --format zarr2 --shape 8,8 --chunks 4,8 --dtype uint8
	rm www/group/array/1.0
	run -0 netbench time -- netbench read www/group/array
	assert_equal "$(sql "SELECT value FROM metrics WHERE name = 'filled_bytes'")" 32
	start_origin www
	refuses 2 "is a web page" read "$ORIGIN/group"
	netbench read "$ORIGIN/group/" --format bytes
	refuses 2 "is being read" read www/group/array/0.0 --output www/group/../group/array/0.0
}
