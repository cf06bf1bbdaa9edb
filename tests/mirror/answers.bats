#!/usr/bin/env bats
# What a mirror keeps, and what it makes of it.
# shellcheck disable=SC2016 # The case's shell expands $URL.
load ../common
load mirror

@test "any range inside what was read is answered offline, however it is cut" {
	mirrored 'curl -fsr 1000-49999 $URL/big; curl -fsr 50000-99999 $URL/big; curl -fsr -500 $URL/big'
	stop_archive
	mirrored --offline 'curl -fsr 20000-70000 -o across $URL/big; curl -fsr 2999900- -o tail $URL/big
		curl -fsI -o headers $URL/big'
	assert_part across 20000 70000
	assert_part tail 2999900 2999999
	assert_contains "$(<headers)" "Content-Length: 3000000"
	assert_equal "$(last 'status, requests, requests_exact, mirror_fetches')" "ok|3|1|0"
	assert_between "$(cat m/* | wc -c)" 99500 100000
}

@test "only the gaps are fetched" {
	mirrored 'curl -fsr 500000-999999 $URL/big'
	mirrored 'curl -fsr 0-1499999 -o got $URL/big'
	assert_part got 0 1499999
	assert_equal "$(cut -d ' ' -f 3 archive.log | xargs)" \
		"bytes=500000-999999 bytes=0-499999 bytes=1000000-1499999"
}

@test "offline, a missing range is named and fails the run, even if the case ignores it" {
	mirrored 'curl -fsr 0-999 $URL/big'
	run -1 mirrored --offline 'curl -sr 500-1999 $URL/big'
	assert_equal "$(last status)" failed
	assert_contains "$(last reason)" "the mirror lacks bytes 1000-1999 of $URL/big"
	assert_contains "$output" "the mirror lacks"
	assert_equal "$(wc -l <archive.log)" 1
}

@test "404s, HEADs, listings and redirects come back the same" {
	local script='for name in absent "" signed/small; do curl -sL $URL/$name; curl -sLI -o /dev/null $URL/$name; done >got'
	mirrored "$script"
	local recorded
	recorded=$(last_requests | sed 's/Date=[0-9]*/Date=/; s/|[0-9]*$//')
	mv got first
	stop_archive
	mirrored --offline "$script"
	assert_equal "$(<got)" $'not foundbig\nsmall\nsmall'
	cmp got first
	assert_equal "$(last_requests | sed 's/Date=[0-9]*/Date=/; s/|[0-9]*$//')" "$recorded"
	assert_equal "$(cut -d '|' -f 4 <<<"$recorded" | xargs)" "404 404 200 200 302 200 302 200"
}

@test "a URL with a fresh signature is the same object" {
	fresh() { curl -s -o /dev/null -w '%{redirect_url}' "$URL/signed/big"; }
	SIGNED=$(fresh) mirrored 'curl -fsr 0-999 "$SIGNED"'
	SIGNED=$(fresh) mirrored --offline 'curl -fsr 10-99 -o got "$SIGNED"'
	assert_part got 10 99
}

@test "behind a stored redirect, a signature is got anew whenever one is needed" {
	mirrored 'curl -fsLr 0-999 $URL/signed/big'
	mirrored 'curl -fsLr 1000-1999 -o one $URL/signed/big; sleep 0.02; touch expire
		curl -fsLr 2000-2999 -o two $URL/signed/big'
	assert_part one 1000 1999
	assert_part two 2000 2999
	assert_equal "$(cut -d ' ' -f 4 archive.log | xargs)" "302 206 302 206 403 302 206"
}

@test "a client that left a download early can do so again offline" {
	truncate -s 2G www/big
	local script='curl -s $URL/big | head -c 100000 >got'
	mirrored "$script"
	assert_between "$(cat m/* | wc -c)" 100000 50000000
	stop_archive
	mirrored --offline "$script"
	assert_part got 0 99999
}

@test "a run that fetched is stored as such, and left out of medians and time budgets" {
	run -0 mirrored --repeat 2 'test -e once || curl -fs -o once $URL/small?[1-8]; curl -fs $URL/small?1'
	assert_equal "$(sql 'SELECT mirror_fetches, requests FROM results' | xargs)" "8|9 0|1"
	assert_contains "$(xargs <<<"$output")" "left out of medians"
	run -0 netbench export b1 --format markdown
	assert_equal "$(awk -F ' [|] ' 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR == 3 { print $at["requests"] }' <<<"$output")" 1
	run -1 mirrored --budget wall_s=100 --budget requests=1 'curl -fs $URL/big'
	assert_contains "$(last_remarks)" "every run had to fetch data into the mirror, so wall_s was not checked"
	refute_contains "$(last_remarks)" "requests"
}

@test "latency and bandwidth shape it, and repeating an option sweeps it" {
	mirrored 'curl -fsr 0-249999 $URL/big'
	mirrored --offline --latency-ms 0 --latency-ms 100 'curl -fsr 0-9 $URL/big'
	assert_equal "$(sql "SELECT params, origin ->> 'latency_ms' FROM results WHERE batch_id = 2" | xargs)" \
		"{latency_ms:0}|0 {latency_ms:100}|100"
	assert_between "$(last in_flight_s)" 0.19 20 # One round trip to connect, and one to ask.
	mirrored --offline --bandwidth-mbit 10 'curl -fsr 0-249999 $URL/big'
	assert_between "$(last in_flight_s)" 0.19 20
}

@test "a suite's origin takes a mirror, with its faults and parameters" {
	mkdir suites
	cat >suites/s.json <<-JSON
		{"origin": {"mirror": "m", "offline": "{offline}", "faults": {"redirect": "{share}"}},
		 "params": [{"offline": false, "share": 0}, {"offline": true, "share": 1}],
		 "cases": [{"name": "get", "command": ["curl", "-fsL", "$URL/small"]}]}
	JSON
	netbench track --capture probe suites/s.json
	assert_equal "$(sql 'SELECT status, requests, mirror_fetches, stdout_tail FROM results' | xargs)" \
		"ok|1|1|small ok|2|0|small"
	assert_equal "$(last "origin ->> 'mirror'")" "$PWD/suites/m"
}

@test "replay and a copy in another place work offline" {
	mirrored 'curl -fsr 0-999 $URL/big'
	stop_archive
	tar -c m | (mkdir elsewhere && tar -xC elsewhere)
	rm -r m
	cd elsewhere
	chmod -R a-w m
	mirrored --offline 'curl -fsr 0-999 $URL/big'
	chmod -R u+w m
	netbench replay 1
	assert_equal "$(last 'case_name, status, mirror_fetches')" "replay|ok|0"
}

@test "mistakes are refused before anything runs" {
	run -2 mirrored --offline true
	assert_contains "$output" "there is no mirror in $PWD/m; record one first"
	run -2 netbench time --mirror www -- true
	assert_contains "$output" "holds files and is not a mirror"
	run -2 netbench time --offline -- true
	assert_contains "$output" "add --mirror DIR"
	run -2 netbench time --latency-ms 20 -- true
	assert_contains "$output" "add --mirror DIR"
	run -2 mirrored --latency-ms 20,150 true
	assert_contains "$output" "repeat the option"
	mkdir m
	echo "netbench mirror 2" >m/format
	run -2 mirrored true
	assert_contains "$output" "another format"
	[[ ! -e netbench.db ]]
}

@test "each page of an S3 listing is kept, and a signed read is repeated" {
	mkdir -p s3/bucket
	touch s3/bucket/{a,b,c,d}-with-a-name-long-enough-for-a-long-token
	cp www/small s3/bucket
	start_origin s3
	local server=$! script='import boto3, os
s3 = boto3.client("s3", "us-east-1", endpoint_url=os.environ["ORIGIN"])
pages = s3.get_paginator("list_objects_v2").paginate(Bucket="bucket", PaginationConfig={"PageSize": 2})
print(*(each["Key"][0] for page in pages for each in page["Contents"]))
print(s3.get_object(Bucket="bucket", Key="small", Range="bytes=1-3")["Body"].read().decode())'
	export AWS_ACCESS_KEY_ID=AKIAQQQQQQQQQQQQQQQQ AWS_SECRET_ACCESS_KEY=5ecre75ecre75ecre7
	netbench time --mirror m -- "$PYTHON" -c "$script"
	kill "$server"
	netbench time --mirror m --offline -- "$PYTHON" -c "$script"
	assert_equal "$(last stdout_tail)" $'a b c d s\nmal'
	run -1 grep -rE 'AKIAQ|5ecre7|Signature' m
}
