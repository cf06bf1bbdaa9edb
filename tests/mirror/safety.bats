#!/usr/bin/env bats
# shellcheck disable=SC2016 # The case's shell expands $URL.
load ../common
load mirror

@test "a server's certificate must be from an authority that the case trusts, and for that host" {
	start_tls_archive 127.0.0.1
	run -1 mirrored 'curl -fs $URL/small'
	assert_contains "$(last reason)" "certificate"
	assert_equal "$(<archive.log)" ""
	CURL_CA_BUNDLE=cert.pem mirrored 'curl -fs $URL/small'
	start_tls_archive 127.0.0.1 DNS:another.invalid
	CURL_CA_BUNDLE=cert.pem run -1 mirrored 'curl -fs $URL/small'
	assert_contains "$(last reason)" "subject name"
	assert_equal "$(<archive.log)" ""
}

@test "only GET and HEAD are passed on, and no redirect is followed unasked" {
	mirrored 'for method in PUT POST DELETE; do curl -so /dev/null -w "%{http_code} " -X $method -d x $URL/small; done
		curl -so /dev/null -w "%{http_code}" $URL/signed/small'
	assert_equal "$(last stdout_tail)" "405 405 405 302"
	assert_equal "$(<archive.log)" "GET /signed/small - 302"
	assert_contains "$(last_remarks)" "refused to PUT $URL/small"
}

@test "the case's credentials reach the server, and none is written to the mirror" {
	printf 70ce17a5b3d9e4f2c8 >token
	mirrored 'curl -s -H "Authorization: Bearer 0ld70ce17a5b3d9e4" $URL/private/small >refused
		curl -fs -H "Authorization: Bearer $(cat token)" $URL/private/small >got
		curl -fsL -u me:pa55w0rd0fm1ne -b id=c00c1e0fm1ne $URL/signed/small
		curl -s "$URL/blob/big?X-Amz-Signature=5161badbadbadbad&X-Amz-Credential=AKIAQQQQQQQQQQQQQQQQ"
		curl -fs $URL/ticket >ticket'
	assert_equal "$(<got)" small
	assert_contains "$(<refused)" 0ld70ce17a5b3d9e4
	assert_contains "$(<ticket)" Signature=5161
	run -1 grep -rE "70ce17a5|pa55w0rd|$(printf me:pa55w0rd0fm1ne | base64)|c00c1e|=5161|AKIAQ" m
	assert_equal "$(stat -c %a m m/* | sort -u | xargs)" "600 700"
}

@test "another user can read the mirror neither from its folder nor through its origin" {
	mirrored 'curl -fs $URL/small'
	start_origin m --mirror --offline
	assert_equal "$(curl -s --noproxy '' -x "$ORIGIN" "$URL/small")" small
	prepare_nobody
	run "${NOBODY[@]}" curl -s --noproxy '' -x "$ORIGIN" "$URL/small"
	assert_equal "$output" ""
	[[ $status == 5[26] ]] # curl's codes for an empty reply and a reset.
	mkdir -m 755 restored
	cp "$BATS_TEST_TMPDIR"/m/* restored
	netbench time --mirror restored -- true
	run -2 "${NOBODY[@]}" ls restored
}

@test "no URL names a path, and a link in the mirror leads nowhere" {
	echo outside >outside
	mirrored 'for path in ../outside ..%2f..%2foutside %2e%2e/format /../../outside small; do
		curl -s --path-as-is $URL/$path; done'
	assert_equal "$(last stdout_tail)" "not foundnot foundnot foundnot foundsmall"
	assert_equal "$(find m -mindepth 1 | grep -Ev '^m/[0-9a-f]{32}(\.[0-9a-f]{32})?$')" m/format
	local entry
	entry=$(grep -l '^url .*/small' m/*)
	mv "$entry" moved
	cp moved before
	ln -s ../moved "$entry"
	run -1 mirrored --offline 'curl -fs $URL/small'
	mirrored 'curl -fs $URL/small'
	cmp moved before
	[[ ! -L $entry ]]
}

@test "an object whose ETag or size changed is never mixed with its old bytes" {
	mirrored 'curl -fsr 0-999 $URL/big'
	head -c 3000000 /dev/urandom >www/big
	mirrored 'curl -fsr 0-1999 -o got $URL/big'
	assert_part got 0 1999
	assert_contains "$(last_remarks)" "has changed on its server"

	touch -r www/big stamp
	head -c 2000000 /dev/urandom >www/big
	touch -r stamp www/big
	run -1 mirrored 'curl -fsr 0-999 $URL/big; curl -fsr 5000-5999 $URL/big'
	assert_contains "$(last reason)" "some of its old version had been read"
	mirrored 'curl -fsr 0-5999 -o got $URL/big'
	assert_part got 0 5999
}

@test "a kill in the middle of a download leaves it sound" {
	start_origin m --mirror
	local origin_pid=$!
	background curl -s --noproxy '' -x "$ORIGIN" -o part "$URL/slow/big"
	wait_until test -s part
	kill -KILL "$origin_pid"
	truncate -s -1000 m/????????????????????????????????
	touch go-on
	run -1 mirrored --offline 'curl -fs $URL/slow/big'
	mirrored 'curl -fs -o got $URL/slow/big'
	cmp got www/big
	mirrored --offline 'curl -fs -o got $URL/slow/big'
	cmp got www/big
}

@test "a full disk fails neither the case nor the mirror" {
	need_root
	mkdir m
	cat >full.sh <<-'SH'
		mount -t tmpfs -o size=1m none m
		netbench time --db full.db --mirror m -- sh -c "curl -fs $URL/big >got"
		cmp got www/big
		mount -o remount,size=9m m
		netbench time --db full.db --mirror m -- true
		netbench time --db full.db --mirror m -- sh -c "curl -fs $URL/big >got"
		cmp got www/big
		netbench time --db full.db --mirror m --offline -- sh -c "curl -fs $URL/big >got"
		cmp got www/big
	SH
	run -0 as_root env -u SUDO_UID "PATH=$PATH" "URL=$URL" unshare -m sh -e full.sh
	assert_contains "$(xargs <<<"${output//\'/}")" "No space left on device"
}

@test "runs at once leave it sound" {
	local size runs=()
	for size in 70001 99991 131072; do
		for ((at = 0; at < 3000000; at += size)); do
			printf 'next\nfail\nurl = %s\nrange = %d-%d\n' "$URL/big" $at $((at + size - 1))
		done | tail -n +2 >"$size.conf"
		mirrored --db "$size.db" "curl -sK $size.conf >$size.got" 3>&- &
		runs+=($!)
	done
	for size in "${runs[@]}"; do wait "$size"; done
	mirrored --offline 'curl -fs -o all.got $URL/big'
	for size in *.got; do cmp "$size" www/big; done
	assert_between "$(cat m/* | wc -c)" 3000000 3010000
}
