#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # Each test sets its own variables.
load ../common
load ../nginx
load native

@test "plain bytes come in ranges of --block, with marks, over HTTP/2" {
	netbench generate blob --format bytes --size 16MiB
	start_nginx .
	refuses 3 SSL_CERT_FILE read "$NGINX_HTTPS/blob"
	touch marks
	SSL_CERT_FILE=$NGINX_CA NETBENCH_MARKS=marks \
		netbench read "$NGINX_HTTPS/blob" --block 256KiB --concurrency 8 -o copy
	cmp blob copy
	wait_until awk 'END { exit NR < 65 }' "$NGINX_LOG"
	assert_equal "$(sort -u "$NGINX_LOG" | grep -c '|206|262144$') $(wc -l <"$NGINX_LOG")" "64 65"
	crc=$(gzip -1 <blob | tail -c 8 | od -An -N4 -tx4 | xargs)
	assert_equal "$(cut -d ' ' -f 2- marks | grep -v ^info | xargs)" \
		"phase open phase read phase exit metric useful_bytes 16777216 checksum $crc"
	grep -q ' info libcurl [0-9]' marks
}

@test "any size of object is read, also from a server that ignores ranges" {
	start_nginx . 'location /whole/ { alias '"$PWD"'/; max_ranges 0; }'
	for size in 0 1 1000001; do
		netbench generate "$size" --format bytes --size "$size"
		for url in "$NGINX_HTTP" "$NGINX_HTTP/whole"; do
			netbench read "$url/$size" --block 300000 -o - | cmp - "$size"
		done
	done
}

@test "only a 404 is a missing chunk, and a token goes everywhere but into messages" {
	cube a
	rm a/c/0/0/0
	# shellcheck disable=SC2016 # The variable is nginx's.
	start_nginx . 'if ($arg_sig != sesame123456) { return 403; }
		location = /a/c/1/1/1 { return 403; } location = /a/c/1/0/0 { return 503; }'
	url="$NGINX_HTTP/a?sv=1&sig=sesame123456"
	assert_equal "$(checksum "$url" --slice :16)" "$(checksum a --slice :16)"
	refuses 2 "a/c/1/1/1?sv=1&sig=REDACTED" read "$url" --slice 20,20
	refuses 3 "HTTP 503 (3 attempts)" read "$url" --slice 20,0 --retries 2
	refuses 2 "HTTP 403" read "$NGINX_HTTP/a"
	refuses 2 "unknown scheme" read ftp://127.0.0.1/a
}

@test "each fault of the origin gives the right checksum, or an error if it never ends" {
	mkdir data
	cube data/a --shards 16,32,32 --codec zstd
	expected=$(checksum data/a --slice :,:,3)
	for fault in error_503 error_429 reset stall truncate redirect ignore_range close; do
		start_origin data --fault "$fault=0.25"
		assert_equal "$fault $(checksum "$ORIGIN/a" --slice :,:,3 --stall-timeout 0.3)" \
			"$fault $expected"
	done
	for fault in error_503 reset stall truncate; do
		start_origin data --fault "$fault=1"
		refuses 3 "(2 attempts)" read "$ORIGIN/a" --retries 1 --stall-timeout 0.1
	done
}

@test "s3:// and gs:// go to their endpoints, and only S3's requests are signed" {
	mkdir bucket
	cube "bucket/a b"
	# shellcheck disable=SC2016 # The variable is nginx's.
	start_nginx . 'if ($http_authorization ~ "^AWS4-HMAC-SHA256 Credential=id/.*/eu-west-1/s3/") {
		return 402; }'
	export AWS_ENDPOINT_URL=$NGINX_HTTP STORAGE_EMULATOR_HOST=$NGINX_HTTP AWS_REGION=eu-west-1
	assert_equal "$(checksum "s3://bucket/a b")" "$(checksum "bucket/a b")"
	export AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=secret
	refuses 2 "HTTP 402" read "s3://bucket/a b"
	assert_equal "$(checksum "gs://bucket/a b")" "$(checksum "bucket/a b")"
	printf 'GET\t%s\n' "$NGINX_HTTP/plain" "$NGINX_HTTP/presigned?X-Amz-Signature=1" >list
	netbench read --replay list --concurrency 1
	wait_until grep -q 'presigned.*|404|' "$NGINX_LOG"
	grep -q 'plain|-|402|' "$NGINX_LOG"
}

@test "a range that comes in parts is put together, unless the object changes" {
	cube a --shards 32,32,32
	background "$PYTHON" "$BATS_TEST_DIRNAME/stingy_server.py" >url
	wait_until test -s url
	assert_equal "$(checksum "$(<url)/a" --slice 20 --retries 0)" "$(checksum a --slice 20)"
	refuses 3 "it changed while it was read" read "$(<url)/a?growing" --slice 20
}

@test "redirects are followed, and credentials go only to the endpoint" {
	mkdir bucket
	cube bucket/a
	# shellcheck disable=SC2016 # The variables are nginx's.
	start_nginx . 'if ($http_authorization$http_x_amz_security_token) { return 402; }'
	# shellcheck disable=SC2016
	start_nginx . 'location /loop { return 302 /loop; } location /ftp { return 302 ftp://127.0.0.1/; }
		location ~ ^/away(.*) { return 307 '"$NGINX_HTTP"'/bucket$1; }
		location ~ ^/near(.*) { return 307 /bucket$1; }
		location /bucket { if ($http_x_amz_security_token != token) { return 403; } }'
	export AWS_ENDPOINT_URL=$NGINX_HTTP AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=secret
	for bucket in away near; do
		assert_equal "$(AWS_SESSION_TOKEN=token checksum "s3://$bucket/a" --retries 0)" \
			"$(checksum bucket/a)"
	done
	refuses 3 "redirected too many times" read "$NGINX_HTTP/loop"
	refuses 3 "redirected away from HTTP" read "$NGINX_HTTP/ftp"
}

@test "a bucket's region is learnt at no cost in retries, and endpoints need not be URLs for gs://" {
	mkdir bucket
	cube "bucket/a b"
	# shellcheck disable=SC2016 # The variable is nginx's.
	start_nginx . 'add_header x-amz-bucket-region eu-west-1 always;
		if ($http_authorization ~ /us-east-1/) { return 400; }'
	export AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=secret AWS_REGION=us-east-1
	expected=$(checksum "bucket/a b") host=${NGINX_HTTP#*//}
	assert_equal "$(AWS_ENDPOINT_URL=$NGINX_HTTP checksum "s3://bucket/a b" --retries 0)" "$expected"
	assert_equal "$(STORAGE_EMULATOR_HOST=$host checksum "gs://bucket/a b")" "$expected"
	AWS_ENDPOINT_URL=$host refuses 2 "must start with https://" read s3://bucket/a
}

@test "the bundle of CAs is read once for all connections, and the folder serves where it fails" {
	mkdir data folder
	cube data/a
	start_origin data --tls --ca-file ca.pem --fault close=1
	cp ca.pem folder
	openssl rehash folder
	export SSL_CERT_DIR=$PWD/folder
	assert_equal "$(checksum "$ORIGIN/a" --retries 0)" "$(checksum data/a)"
	curl --version | awk 'NR == 1 { split($2, v, "."); exit v[1] * 1000 + v[2] < 7087 }' ||
		skip "libcurl keeps no bundle before 7.87"
	# A FIFO yields its bytes once; a second reading would wait for ever.
	mkfifo once.pem
	background cp ca.pem once.pem
	SSL_CERT_FILE=once.pem timeout 20 netbench read "$ORIGIN/a"
}

@test "replay repeats each request as it was" {
	mkdir folder
	echo 0123456789 >file
	start_nginx .
	printf "%s\t$NGINX_HTTP/%s\t%s\n" HEAD file '' GET file bytes=2-4 GET folder '' GET gone '' >list
	run -0 netbench read --replay list --concurrency 1
	assert_contains "$output" "4 requests"
	wait_until grep -q gone "$NGINX_LOG"
	assert_equal "$(cut -d '|' -f 1-4 "$NGINX_LOG" | xargs)" \
		"HEAD|/file|-|200 GET|/file|bytes=2-4|206 GET|/folder|-|301 GET|/gone|-|404"
	printf 'PUT\t%s/file\t\n' "$NGINX_HTTP" >>list
	refuses 2 "list:5: only GET and HEAD" read --replay list
}

@test "a small slice shares a few TLS connections among its chunks" {
	mkdir data
	netbench generate data/a --format zarr3 --shape 256,256,8 --chunks 16,16,8 --codec zstd
	start_origin data --tls --ca-file ca.pem
	SSL_CERT_FILE=ca.pem netbench track --capture probe --no-profile -- netbench read "$ORIGIN/a" --slice :,:,3
	assert_equal "$(sql 'SELECT requests FROM results')" 257
	# It opens more as answers take longer, which on a busy machine they do.
	assert_between "$(sql "SELECT count(*) FROM connections WHERE transport = 'tcp'")" 2 127
}
