#!/usr/bin/env bats
# The habits of real archives and clouds, on a mock of them.
# shellcheck disable=SC2030,SC2031 # Each test sets its own variables.
load ../common
load ../hdf5/hdf5
load native

answers() {
	awk -v status="$1" '$4 == status { count++ } END { print count + 0 }' cloud.log
}

@test "an archive's signed link is kept until it expires, and replay and map need no signature" {
	need_hdf5
	netbench generate a.h5 --format hdf5 --shape 180,8192 --chunks 1,8192 --values random
	start_cloud
	read=(--format hdf5 --dataset data --concurrency 1)
	netbench track --capture probe --no-profile -- netbench read "$CLOUD/asset/a.h5" "${read[@]}"
	assert_equal "crc32=$(sql 'SELECT checksum FROM results')" "$(checksum a.h5 "${read[@]}")"
	assert_equal "$(answers 302) $(answers 403)" "3 2"
	netbench replay 1 --concurrency 1
	assert_equal "$(sql 'SELECT count(DISTINCT total) FROM (SELECT sum(body_bytes) AS total
		FROM requests WHERE http_status = 206 GROUP BY run_id)') $(answers 302)" "1 6"
	assert_equal "$(netbench map 1 --json | jq '.files[0].datasets[0].chunks_touched')" 180
	refuses 2 "--param origin cannot be used" replay 1 --param origin=http://127.0.0.1:1
}

@test "keys come from a profile, and botocore accepts what they sign in the region of a 400" {
	cube "a b+c"
	start_cloud
	url="s3://private/a b+c" expected=$(checksum "a b+c")
	refuses 2 "No AWS keys were found" read "$url"
	unset AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
	export HOME=$PWD
	mkdir .aws
	printf '%s\r\n' '[other]' 'aws_access_key_id = OLD' 'aws_secret_access_key = gone' '[default]' \
		'; mine' 'AWS_ACCESS_KEY_ID=ID' 'aws_secret_access_key = se/cr+et' >.aws/credentials
	assert_equal "$(checksum "$url" --retries 0) $(answers 400)" "$expected 1"

	printf '%s\n' '[profile lab]' 'region = eu-west-1' 's3 =' '  region = nested' 'aws_access_key_id = ID' \
		'aws_secret_access_key = se/cr+et' 'aws_session_token = to/ken==' "endpoint_url = $CLOUD" >.aws/config
	assert_equal "$(AWS_ENDPOINT_URL='' AWS_PROFILE=lab checksum "$url") $(answers 400)" "$expected 1"
	assert_contains "$(tail -n 1 cloud.log)" to/ken==

	refuses 2 "set AWS_REQUEST_PAYER=requester" read "s3://payer/a b+c"
	assert_equal "$(AWS_REQUEST_PAYER=requester checksum "s3://payer/a b+c")" "$expected"
	AWS_PROFILE=other refuses 2 "profile 'other' were rejected (InvalidAccessKeyId)" read "$url"
	assert_equal "$(AWS_PROFILE=other checksum "s3://public/a b+c")" "$expected"

	printf '%s\t%s\t\t1\n' GET "$CLOUD/private/a%20b%2Bc/zarr.json?prefix=a/b&list-type=2&list" >list
	netbench read --replay list
}

@test "a case whose reference is refused runs unchecked, and says so" {
	cube a
	start_cloud
	echo '{"cases": {"name": "c", "command": ["netbench", "read", "a"],
		"checksum": ["netbench", "read", "s3://private/a"]}}' >suite.json
	run -0 netbench time suite.json
	assert_contains "$output" "its data was not checked"
	assert_equal "$(sql 'SELECT DISTINCT status FROM results')" ok
}

@test "a shard's index does not cost the shard where suffix ranges are ignored" {
	netbench generate a --format zarr3 --shape 128,128,64 --chunks 16,16,16 --shards 64,128,64
	start_cloud
	expected=$(checksum a --slice :,3,3)
	assert_equal "$(checksum "$CLOUD/azure/a" --slice :,3,3)" "$expected"
	assert_between "$(awk '{ sum += $5 } END { print sum }' cloud.log)" 65536 150000
	: >cloud.log
	assert_equal "$(checksum "$CLOUD/suffixless/a" --slice :,3,3 --concurrency 1)" "$expected"
	assert_equal "$(grep -c 'bytes=-' cloud.log)" 1
}

@test "an object that comes without a size or ranges is fetched once, whole" {
	need_hdf5
	netbench generate a.h5 --format hdf5 --shape 64,64,64 --chunks 8,64,64 --codec gzip
	start_cloud
	run -0 netbench read "$CLOUD/transcoded/a.h5" --dataset data
	assert_contains "$output" "so all of it is fetched"
	assert_equal "${lines[-1]} $(wc -l <cloud.log)" "$(checksum a.h5 --dataset data) 2"
	netbench read "$CLOUD/transcoded/a.h5" --download copy.h5
	cmp a.h5 copy.h5
	netbench read "$CLOUD/transcoded/a.h5" --format bytes -o - | cmp - a.h5
}

@test "a 403 for a chunk is explained, and is a missing chunk only if the user says so" {
	cube a
	rm a/c/1/0/0
	start_cloud
	refuses 2 "add --denied-is-missing" read s3://public/a
	assert_equal "$(checksum s3://public/a --denied-is-missing)" "$(checksum a)"
	refuses 2 "HTTP 403" read s3://private/a --denied-is-missing
}

@test "with --include-open, opening is part of the phase read" {
	cube a
	touch marks
	NETBENCH_MARKS=marks netbench read . --dataset a --include-open
	assert_equal "$(awk '$2 == "phase" { print $3 }' marks | uniq | xargs)" "read exit"
}
