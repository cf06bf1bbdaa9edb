#!/usr/bin/env bats
# The origin as a web server and as a command.
load ../common
load ../nginx
load origin

@test "files, ranges and dates get the answers that nginx gives" {
	touch -d '2020-01-02 03:04:05 UTC' d/big
	local same='Thu, 02 Jan 2020 03:04:05 GMT' before='Thu, 02 Jan 2020 03:04:04 GMT' header
	start_nginx d
	start_origin d
	local plain=$ORIGIN
	start_origin d --tls --ca-file ca.pem
	describe() {
		fetch -o body -w '%{http_code} %header{content-range}' -H "${2%|*}" -H "${2#*|}" "$1/big" |
			tee code
		[[ $(<code) != 20* ]] || cksum <body
	}
	for header in 'A: b|' 'Range: bytes=0-0|' 'Range: bytes=1000-2200000|' 'Range: bytes=2999999-|' \
		'Range: bytes=-1028|' 'Range: bytes=-9000000|' 'Range: bytes=7-9000000|' \
		'Range: bytes=3000000-|' 'Range: bytes=1-2,4000000-|' 'Range: lines=1-2|' \
		"If-Modified-Since: $same|" "If-Modified-Since: $before|" 'If-Modified-Since: soon|' \
		'If-Unmodified-Since: Sunday, 06-Nov-94 08:49:37 GMT|' \
		'If-Modified-Since: Sun Nov  6 08:49:37 1994|' \
		"If-Modified-Since: $(LC_ALL=C date -u -d "$same" '+%a %b %e %T %Y')|" \
		"If-Modified-Since: $(LC_ALL=C date -u -d "$same" '+%A, %d-%b-%y %T GMT')|" \
		"If-Unmodified-Since: $same|" "If-Unmodified-Since: $before|" 'If-Match: *|' \
		'If-None-Match: *|' "If-Range: $same|Range: bytes=1-2" "If-Range: $before|Range: bytes=1-2"; do
		local expected
		expected=$(describe "$NGINX_HTTP" "$header")
		assert_equal "$header $(describe "$plain" "$header")" "$header $expected"
		assert_equal "$header $(describe "$ORIGIN" "$header")" "$header $expected"
	done
}

@test "an ETag validates a request until the file changes" {
	start_origin d
	local tag
	tag=$(header_of ETag -I "$ORIGIN/small")
	assert_equal "$(status_of -H "If-None-Match: \"other\", W/$tag" "$ORIGIN/small")" 304
	assert_equal "$(status_of -H "If-Match: ${tag//\"/}" "$ORIGIN/small")" 200
	assert_equal "$(status_of -H "If-Match: W/$tag" "$ORIGIN/small")" 412
	assert_equal "$(status_of -H "If-Range: $tag" -r 0-1 "$ORIGIN/small")" 206
	touch -d yesterday d/small
	assert_equal "$(status_of -H "If-None-Match: $tag" "$ORIGIN/small")" 200
	assert_equal "$(status_of -H "If-Match: $tag" "$ORIGIN/small")" 412
	assert_equal "$(status_of -H "If-Range: $tag" -r 0-1 "$ORIGIN/small")" 200
}

@test "HEAD, errors, empty files and offsets past 4 GiB share one connection, and are logged" {
	printf end | dd of=d/sparse bs=1 seek=5000000000 status=none
	start_origin d --access-log log
	run -0 fetch -I "$ORIGIN/big" "$ORIGIN/none" --next "$ORIGIN/empty?X-Amz-Signature=0123abcd4567" \
		--next -r 5000000000- "$ORIGIN/sparse"
	assert_contains "$output" 'Content-Length: 3000000'
	assert_equal "${output: -3}" end
	assert_log 4 'map([.connection, .method, .target, .range, .http_status, .body_bytes])[]' \
		'[1,"HEAD","/big",null,200,0]
[1,"HEAD","/none",null,404,0]
[1,"GET","/empty?X-Amz-Signature=REDACTED",null,200,0]
[1,"GET","/sparse","bytes=5000000000-",206,3]'
}

@test "multiple ranges, pipelining and slow clients work with and without TLS" {
	start_origin d --tls --ca-file ca.pem
	client multiple_ranges
	client pipelining
	start_origin d --latency-ms 1
	client multiple_ranges
	client pipelining
	client dribble_and_half_close
}

@test "a file that shrinks ends its response, and the origin serves on" {
	local tls
	for tls in '' '--tls --ca-file ca.pem'; do
		head -c 3000000 /dev/zero >d/big
		# shellcheck disable=SC2086
		start_origin d --bandwidth-mbit 1 $tls
		client shrinking_file
		assert_equal "$(status_of "$ORIGIN/small")" 200
	done
}

@test "it holds 500 connections at once" {
	start_origin d --latency-ms 20 --access-log log
	client many_connections 500 keep
	assert_log 1000 'group_by(.connection) | [length, (map(length) | unique)]' '[500,[2]]'
}

@test "clients past the limit of connections wait their turn" {
	netbench() { exec prlimit --nofile=48 netbench "$@"; }
	start_origin d
	client many_connections 100 close
}

@test "nothing outside the folder is served or listed" {
	mkdir -p d/bucket/in d-sibling
	echo secret | tee secret >d-sibling/secret
	ln -s ../../secret d/bucket/relative
	ln -s "$PWD/d-sibling" d/bucket/absolute
	ln -s ../small d/bucket/inside
	ln -s "$PWD/d/small" d/bucket/in/absolute
	ln -s .. d/bucket/in/loop
	ln -s self d/bucket/self
	mkfifo d/bucket/fifo
	start_origin d
	local path
	for path in ../secret %2e%2e/secret bucket/..%2f..%2fsecret ../none .. bucket/relative \
		bucket/absolute/ bucket/absolute/secret; do
		assert_equal "$path $(status_of "$ORIGIN/$path")" "$path 403"
	done
	for path in "$PWD/secret" bucket/fifo bucket/self small/; do
		assert_equal "$path $(status_of "$ORIGIN/$path")" "$path 404"
	done
	fetch "$ORIGIN/bucket/inside" | cmp - d/small
	fetch "$ORIGIN/bucket/in/absolute" | cmp - d/small
	assert_equal "$(fetch "$ORIGIN/bucket?list-type=2" | grep -oP '<Key>\K[^<]*' | xargs)" \
		'in/absolute inside'
	assert_equal "$(fetch "$ORIGIN/bucket/" | grep -oP 'href="\K[^"]*' | xargs)" 'in/ inside'
}

@test "a folder redirects to its page of links, in which names stay text" {
	mkdir 'd/a b'
	touch 'd/a b/<i>"&'
	start_origin d
	assert_equal "$(header_of Location "$ORIGIN//a%20b?x=1")" '/a%20b/?x=1'
	assert_contains "$(fetch -L "$ORIGIN/a%20b")" \
		'<a href="%3Ci%3E%22%26">&#60;i&#62;&#34;&#38;</a>'
}

@test "bad requests get an error that reaches the client" {
	start_origin d
	assert_equal "$(status_of "$ORIGIN/%zz")" 400
	assert_equal "$(status_of -H "A: $(printf %020000d 0)" "$ORIGIN/small")" 431
	assert_equal "$(status_of -H Expect: --data-binary @d/big "$ORIGIN/small")" 405
	run -35 curl -m 30 "${ORIGIN/http/https}/small"
	assert_equal "$(status_of "$ORIGIN/small")" 200
}

@test "TLS: a strict client trusts it by each name, and the key log holds the client's secrets" {
	start_origin d --tls --ca-file ca.pem --keylog keys --bind 127.0.0.9
	local port=${ORIGIN##*:} name
	assert_equal "$ORIGIN" "https://127.0.0.9:$port"
	for name in localhost 127.0.0.1 '[::1]' 127.0.0.9; do
		SSLKEYLOGFILE=theirs fetch --connect-to ::127.0.0.9: "https://$name:$port/small" |
			cmp - d/small
	done
	SSLKEYLOGFILE=theirs fetch --tls-max 1.2 "$ORIGIN/small" | cmp - d/small
	assert_equal "$(sort keys)" "$(sort theirs)"
	assert_equal "$(stat -c %a keys)" 600
	assert_equal "$(grep BEGIN ca.pem)" '-----BEGIN CERTIFICATE-----'
	run -0 openssl s_client -connect "127.0.0.9:$port" -alpn h2,http/1.1 -CAfile ca.pem \
		-x509_strict -verify_return_error </dev/null
	assert_contains "$output" 'ALPN protocol: http/1.1'
	assert_contains "$output" 'Cipher is TLS_AES_128_GCM_SHA256'
}

@test "it prints only its URL, and a signal ends it cleanly in mid-request" {
	local signal pid
	mkdir tmp
	for signal in TERM INT; do
		rm -f out keys
		TMPDIR=tmp background netbench serve d --port 0 --tls --keylog keys --fault stall=1 \
			>out 2>err
		pid=$!
		wait_until test -s out
		background fetch --cacert tmp/netbench-ca-*.pem "$(<out)/small" 2>/dev/null
		wait_until test -s keys
		kill -"$signal" $pid
		wait $pid
		[[ $(<out) =~ ^https://127\.0\.0\.1:[0-9]+$ ]]
		assert_equal "$(<err)$(ls tmp)" ''
	done
}

@test "bad input gets one line and the right status" {
	refuses() {
		run "-$1" netbench serve --port 0 "${@:3}"
		assert_equal "${#lines[@]}" 1
		assert_contains "$output" "$2"
	}
	refuses 2 'cannot serve none: No such file' none
	refuses 2 'cannot serve d/big: Not a directory' d/big
	refuses 2 "did you mean 'reset'" d --fault rest=0.1
	refuses 2 'from 0 to 1' d --fault reset
	refuses 2 'from 0 to 1' d --fault reset=10
	refuses 2 'more than 1' d --fault reset=0.6 --fault stall=0.6
	refuses 2 'at most 65535' d --port 65536
	refuses 2 'an hour' d --latency-ms 1e30
	refuses 2 'at least 0.001' d --bandwidth-mbit 1e-30
	refuses 2 'add --tls' d --keylog keys
	refuses 2 '--bind takes an address' d --bind nowhere
	refuses 2 'cannot write none/log' d --access-log none/log
	refuses 2 'cannot write none/ca.pem' d --tls --ca-file none/ca.pem
	refuses 3 'No space left' d --tls --ca-file /dev/full
	start_origin d
	refuses 3 'choose another with --port' d --port "${ORIGIN##*:}"
}
