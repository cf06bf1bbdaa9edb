#!/usr/bin/env bats
# What a case finds in its environment: trust in the origin, key logging, and the user's own values.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

unset SSL_CERT_FILE SSL_CERT_DIR {CURL,REQUESTS,AWS}_CA_BUNDLE NODE_EXTRA_CA_CERTS

# fetching COMMAND: a suite whose case is to print the origin's one file, over TLS.
fetching() {
	mkdir -p site
	echo hello >site/file
	jq -n --arg root "$PWD/site" '{origin: {root: $root, tls: true},
		cases: [{name: "fetch", command: $ARGS.positional}]}' --args -- "$@" >suite.json
}

fetches() {
	fetching "$@"
	run netbench time suite.json
	assert_equal "$(last 'status, reason, stdout_tail')" "ok|NULL|hello"
}

# A name that the options of Java and Node must quote.
odd_tmpdir() {
	export TMPDIR=$PWD/"a \"b\" c's\\d"
	mkdir "$TMPDIR"
}

@test "curl, wget and Python trust the origin, and pass by a proxy" {
	unset no_proxy NO_PROXY
	https_proxy=http://127.0.0.1:$(free_port)
	export https_proxy
	fetches curl -sS '{origin}/file'
	fetches wget -qO- '{origin}/file'
	fetches "$PYTHON" -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())' \
		'{origin}/file'
}

@test "Java trusts the origin" {
	java --list-modules 2>/dev/null | grep -q jdk.compiler || skip "needs java with its compiler"
	echo 'class Get { public static void main(String[] urls) throws Exception {
		new java.net.URL(urls[0]).openStream().transferTo(System.out); } }' >Get.java
	odd_tmpdir
	fetches java -XX:TieredStopAtLevel=1 Get.java '{origin}/file'
}

@test "Node trusts the origin, and logs its keys under a capture" {
	command -v node >/dev/null || skip "needs node"
	odd_tmpdir
	need_root
	fetching node -e 'require("https").get(process.argv[1], r => r.pipe(process.stdout))' '{origin}/file'
	NODE_OPTIONS=--no-warnings SSLKEYLOGFILE=$PWD/own.keys track suite.json
	assert_equal "$(last 'stdout_tail, requests, requests_exact')" $'hello\n|1|1'
	assert_contains "$(cat own.keys)" CLIENT_TRAFFIC_SECRET_0
}

@test "the user's own values and authorities stay" {
	echo "# my own" >own.pem
	echo "quiet = on" >own.wgetrc
	export SSL_CERT_FILE=$PWD/own.pem WGETRC=$PWD/own.wgetrc PYTHONPATH=/mine no_proxy=intranet
	unset NO_PROXY SSLKEYLOGFILE LD_PRELOAD
	fetching sh -c 'head -qn 1 $CURL_CA_BUNDLE $WGETRC; grep -c BEGIN $SSL_CERT_FILE
		echo $PYTHONPATH $NO_PROXY "[$SSLKEYLOGFILE$LD_PRELOAD]"; grep -c BEGIN $REQUESTS_CA_BUNDLE' \
		'{origin}'
	netbench time suite.json
	assert_contains "$(last stdout_tail)" $'# my own\nquiet = on\n1\n/mine:/'
	assert_contains "$(last stdout_tail)" "/python intranet,127.0.0.1,localhost []"
	assert_between "$(last stdout_tail | grep . | tail -n 1)" 2 10000
}

@test "a case built with AddressSanitizer runs under the trace and the preloaded shim" {
	need_root
	echo 'int main(void) { return 0; }' >empty.c
	cc -fsanitize=address empty.c -o sanitized 2>/dev/null || skip "cc has no AddressSanitizer"
	track --filter 'host 127.0.0.1 and port 1' -- ./sanitized
	assert_equal "$(last 'status, stderr_tail')" "ok|"
}

@test "the traffic of setup and teardown does not count" {
	need_root
	fetching curl -sS '{origin}/file'
	jq '.cases[0] |= (.setup = .command | .teardown = .command | .repeat = 2)' suite.json >both.json
	track both.json
	assert_equal "$(sql 'SELECT DISTINCT requests, connections, body_bytes_down FROM results')" "1|1|6"
}

@test "a full TMPDIR is named as the reason for missing TLS keys" {
	need_root
	as_root unshare --mount true || skip "cannot make a mount namespace"
	start_origin . --tls --ca-file ca.pem
	mkdir small
	run -0 as_root unshare --mount sh -c 'mount -t tmpfs -o size=64k tmpfs small &&
		TMPDIR=small "$1" track -- sh -c "cat /dev/zero >small/filler; curl -s --cacert ca.pem $2/ca.pem"' \
		sh "$BUILD/netbench" "$ORIGIN"
	assert_contains "$(xargs <<<"$output")" "the temporary folder small is full"
	assert_contains "$(xargs <<<"$output")" "there was no room to save the TLS keys"
}
