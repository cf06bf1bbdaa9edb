#!/usr/bin/env bats
load ../common
load native

@test "data is made once, also by two at a time, and shared between suites" {
	data='{"a": {"format": "bytes", "size": "4MiB"}, "b": {"format": "zarr2", "shape": [9]}}'
	netbench generate --data "$data" >one &
	netbench generate --data "$data" >two
	wait $!
	cmp one two
	other=$(netbench generate --data '{"c": {"size": "4194304", "seed": 1, "format": "bytes"}}')
	[[ $other/c -ef $(<one)/a && -f $(<one)/b/.zarray ]]
	assert_equal "$(find "$XDG_CACHE_HOME" -name 'partial*' -o -type l)" ""
	run -1 cmp -s "$other/c" "$(netbench generate --format bytes --size 4MiB --seed 2)"
}

@test "values depend on the seed, not on the layout" {
	for values in waves counts random; do
		cube "$values" --values "$values"
		netbench generate "$values.2" --format zarr2 --shape 32,32,32 --chunks 5,32,7 \
			--codec lz4 --values "$values"
		assert_equal "$(checksum "$values.2")" "$(checksum "$values")"
	done
	cube other --seed 2
	[[ $(checksum other) != "$(checksum waves)" ]]
}

@test "a bad spec names its entry and key, and makes nothing" {
	export XDG_CACHE_HOME=$PWD/cache
	while IFS='|' read -r spec message; do
		refuses 2 "data 'x': $message" generate --data "{\"x\": $spec}"
	done <<-'CASES'
		{"format": "bytes", "sise": 1}|unknown key 'sise'; did you mean 'size'?
		{"formt": "bytes"}|unknown key 'formt'; did you mean 'format'?
		{"format": "bites"}|format: unknown format 'bites'; did you mean 'bytes'?
		{"format": "bytes"}|it needs a 'size'
		{"format": "bytes", "size": -1}|'size' takes a size
		{"format": "zarr3", "shape": [4, 0]}|'shape' takes
		{"format": "zarr3", "shape": [4], "codec": "zst"}|codec: unknown codec 'zst'
		{"format": "zarr3", "shape": [4], "codec": "zfp"}|codec: zfp takes float32
		{"format": "zarr3", "shape": [9], "chunks": [2], "shards": [3]}|shards: chunks of 2
		{"format": "zarr2", "shape": [9], "shards": [3]}|unknown key 'shards'
	CASES
	refuses 2 "no slash" generate --data '{"../x": {"format": "bytes", "size": 1}}'
	netbench generate --check --data '{"x": {"format": "bytes", "size": 1}}'
	[[ ! -e cache ]]
}

@test "it neither fills the disk nor overwrites" {
	refuses 3 "free; make room" generate huge --format zarr3 --shape 1000000,1000000,10000
	echo precious >file
	refuses 2 "exists already" generate file --format bytes --size 1
	assert_equal "$(echo *) $(<file)" "file precious"
}
