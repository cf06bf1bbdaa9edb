#!/usr/bin/env bats
# Reference indexes: others' read here, and ours read by others.
load ../common
load ../nginx
load hdf5

teardown() { common_teardown; }

setup() {
	common_setup
	start_nginx .
}

# index_of REFERENCE [ATTRIBUTES]: an array x of one chunk of 4 bytes.
index_of() {
	jq -n --argjson chunk "$1" --argjson attributes "${2:-{\}}" '{refs: {"x/0": $chunk,
		"x/.zattrs": $attributes, "x/.zarray": {zarr_format: 2, shape: [4], chunks: [4],
		dtype: "|u1", order: "C"}}}'
}

@test "every form of reference and of index reads right, from disk and through nginx" {
	peer write_forms >list
	check_listed list ""
	check_listed list "$NGINX_HTTP/"
	logged_read "$NGINX_HTTP/forms.lindi.tar"
	assert_equal "${#REQUESTS[@]}" 3
	mv forms.lindi.tar archive
	mv forms.lindi.d folder
	mv forms.json text
	for unnamed in archive folder text; do
		assert_contains "$(hread "$unnamed")" "2 groups, 1 dataset and 0 attributes"
	done
	refused 2 "past the end of 'blob'" short.lindi.tar --dataset x
}

@test "a remote index opens in one request, and a slice fetches only the chunks that it touches" {
	need_hdf5
	generate s --format lindi --shape 100000,3 --datasets 2 --groups 5
	index=$NGINX_HTTP/s/session.nwb.lindi.json data=acquisition/accelerometer/data
	logged_read "$index"
	assert_equal "${#REQUESTS[@]}" 1
	assert_equal "$(hread "$index" | cut -d : -f 1)" "$(hread s/session.nwb | cut -d : -f 1)"
	logged_read "$index" --dataset "$data" --slice 15000:40000,0:3
	assert_equal "$(printf '%s\n' "${REQUESTS[@]:1}" | cut -d '|' -f 3 | sort)" \
		"$(jq -r --arg data "$data" '.refs[$data + "/\(1, 2, 3).0"] |
			"bytes=\(.[1])-\(.[1] + .[2] - 1)"' s/*.json | sort)"
	assert_equal "$(sum_of "$index" --dataset "$data")" "$(peer crcs "$data" s/session.nwb)"
}

@test "our index reads right here and in fsspec, which fails on what is only linked" {
	need_hdf5
	peer write_assorted | sed -n 's/^assorted.h5/ours.json/p' >list
	run -0 hread "$NGINX_HTTP/assorted.h5" --write-index ours.json
	assert_contains "$output" "'bitshuffle', so it is only linked"
	check_listed list ""
	assert_equal "$(peer check_fsspec ours.json assorted.h5 bitshuffle skipped)" 17
	refused 2 "would replace" assorted.h5 --write-index ./assorted.h5
	cp assorted.h5 other.h5
	refused 2 "other.h5 exists and is not an index" assorted.h5 --write-index other.h5
	echo '{"zarr_format": 3}' >zarr.json
	refused 2 "zarr.json exists and is not an index" assorted.h5 --write-index zarr.json
	cmp assorted.h5 other.h5
	refused 2 "end its name in .lindi.json" assorted.h5 --write-index ours.lindi.tar
	refused 2 "end its name in .lindi.json" assorted.h5 --write-index -
	hread assorted.h5 --write-index ours.json # An index is replaced.
	refused 2 "cannot write" assorted.h5 --write-index no/folder.json
}

@test "kerchunk's index reads right" {
	need_conda kerchunk
	conda_peer write_kerchunk "$NGINX_HTTP" >list
	check_listed list ""
	check_listed list "$NGINX_HTTP/"
}

@test "LINDI's JSON and archive read right, and it reads our index" {
	need_hdf5
	need_conda lindi hdf5plugin
	conda_peer write_lindi "$NGINX_HTTP" >list
	grep -q _EXTERNAL_ARRAY_LINK source.lindi.json
	check_listed list "$NGINX_HTTP/"
	logged_read "$NGINX_HTTP/source.lindi.tar"
	assert_equal "${#REQUESTS[@]}" 3
	peer write_assorted >/dev/null
	hread "$NGINX_HTTP/assorted.h5" --write-index ours.lindi.json
	assert_equal "$(conda_peer check_lindi ours.lindi.json assorted.h5)" 18
}

@test "pynwb opens what generate writes, and its own file through our index" {
	need_hdf5
	need_conda pynwb
	data=(--dataset acquisition/accelerometer/data --slice :3000)
	generate s.nwb --format nwb --shape 20000,3 --groups 3
	assert_equal "$(conda_peer read_nwb s.nwb)" "$(sum_of s.nwb "${data[@]}")"
	need_conda lindi
	conda_peer write_rich_nwb
	hread "$NGINX_HTTP/rich.nwb" --write-index rich.lindi.json
	assert_equal "$(conda_peer read_nwb rich.lindi.json)" \
		"séance probe rest $(sum_of rich.nwb "${data[@]}")"
}

@test "an index from a server may not name local files" {
	echo mine >own
	for url in "$PWD/own" "file://$PWD/own" "FILE://$PWD/own"; do
		index_of "[\"$url\", 0, 4]" >local.json
		hread local.json --dataset x
		refused 2 "may not name the local file" "$NGINX_HTTP/local.json" --dataset x
	done
	index_of '["{{u}}", 0, 4]' | jq --arg own "$PWD/own" '.templates.u = $own' >template.json
	refused 2 "may not name the local file" "$NGINX_HTTP/template.json" --dataset x
	index_of '""' "{\"_EXTERNAL_ARRAY_LINK\": {\"link_type\": \"hdf5_dataset\",
		\"url\": \"$PWD/own\", \"name\": \"x\"}}" >link.json
	refused 2 "may not name the local file" "$NGINX_HTTP/link.json" --dataset x
	mkdir inner
	index_of '["own", 0, 4]' >inner/relative.json
	refused 2 "inner/own: not found" "$NGINX_HTTP/inner/relative.json" --dataset x
}

@test "a bad index gets one clear line" {
	echo four >blob
	for offset in 3 900; do
		index_of "[\"blob\", $offset, 4]" >past.json
		refused 2 "ends too soon" past.json --dataset x
		refused 2 "ends too soon" "$NGINX_HTTP/past.json" --dataset x
	done
	refused 2 "has no dataset 'other'; it has x" past.json --dataset other
	refused 2 "--stream is for HDF5 files" past.json --dataset x --stream null
	head -c 50 past.json >cut.json
	refused 2 "is it truncated?" cut.json
	jq '.gen = [{}]' past.json >rules.json
	refused 2 "'gen' rules are not supported" rules.json --dataset x
	index_of '["blob", -1, 4]' >negative.json
	refused 2 "expected [url] or [url, offset, length]" negative.json --dataset x
	index_of '["{{f(1)}}", 0, 4]' >jinja.json
	refused 2 "no plain template 'f(1)'" jinja.json --dataset x
	index_of '["", 0, 4]' | jq '.refs[""] = ""' >nameless.json
	refused 2 "its URL is empty" nameless.json --dataset x
	index_of '"abc"' >short.json
	refused 2 "decodes to 3 bytes" short.json --dataset x
	index_of '"ab"' | jq '.refs["x/.zarray"].shape = [3]' >last.json
	refused 2 "decodes to 2 bytes" last.json --dataset x
	jq -n '{"a/.zattrs": {_SOFT_LINK: {path: "/a"}}}' >circle.json
	refused 2 "form a loop" circle.json --dataset a
	echo '{"a": 1}' >other.json
	refused 2 "add --format bytes" other.json
}

@test "a build without HDF5 says so, and a case is skipped" {
	! has_hdf5 || skip "built with HDF5"
	touch a.h5 marks
	refused 3 "install libhdf5-dev" a.h5
	NETBENCH_MARKS=marks hread a.h5
	grep -q ' skip this build cannot read HDF5' marks
	run -3 generate x --format hdf5 --shape 4
}
