# shellcheck shell=bash
# What the origin's tests share: ./d holds `big` (3 MB), `small` (1,000 bytes) and `empty`.

setup() {
	common_setup
	mkdir d
	head -c 3000000 /dev/urandom >d/big
	head -c 1000 /dev/urandom >d/small
	touch d/empty
}

teardown() {
	common_teardown
}

# Over HTTPS, the origin's CA is expected in ./ca.pem.
fetch() {
	CURL_CA_BUNDLE=ca.pem curl -sS --max-time 30 --path-as-is "$@"
}

status_of() {
	fetch -o /dev/null -w '%{http_code}' "$@"
}

# header_of NAME CURL_ARGUMENT...
header_of() {
	fetch -o /dev/null -D - "${@:2}" | tr -d '\r' | sed -n "s/^$1: //Ip"
}

# client FUNCTION [ARGUMENT]...: one check from clients.py, against $ORIGIN.
client() {
	SSL_CERT_FILE=ca.pem "${CLIENT_PYTHON:-$PYTHON}" "$BATS_TEST_DIRNAME/clients.py" "$@"
}

# assert_log LINES JQ_FILTER EXPECTED: the filter gets ./log as one array, once it is that long.
assert_log() {
	wait_until awk -v lines="$1" 'END { exit NR < lines }' log
	assert_equal "$(jq -sc "$2" log)" "$3"
}
