# shellcheck shell=bash
# What the mirror's tests share: ./www holds `big` (3 MB) and `small`, and $URL serves it.

setup() {
	common_setup
	mkdir www
	head -c 3000000 /dev/urandom >www/big
	echo small >www/small
	start_archive 127.0.0.1
}

teardown() {
	common_teardown
}

# start_archive ADDRESS [CERTIFICATE KEY]: sets URL and ARCHIVE_PID.
start_archive() {
	rm -f port
	: >archive.log
	background "$PYTHON" -I -S "$ROOT/tests/mirror/archive.py" www "$@" >port
	ARCHIVE_PID=$!
	wait_until test -s port
	URL=http${2:+s}://$1:$(<port)
	export URL
}

# start_tls_archive ADDRESS [NAME_IN_CERTIFICATE]: clients must trust ./cert.pem.
start_tls_archive() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=archive \
		-addext "subjectAltName=${2:-IP:$1}" -keyout key.pem -out cert.pem 2>/dev/null
	start_archive "$1" cert.pem key.pem
}

stop_archive() {
	kill "$ARCHIVE_PID"
	wait "$ARCHIVE_PID" || true
}

# mirrored [OPTION]... SHELL_TEXT: tracks it with the mirror ./m.
mirrored() {
	netbench track --capture probe --no-profile --mirror m --name case "${@:1:$#-1}" -- sh -ec "${*: -1}"
}

# last COLUMNS: of the latest run.
last() {
	sql "SELECT $1 FROM results ORDER BY run_id DESC LIMIT 1"
}

last_requests() {
	sql "SELECT method, url, range_header, http_status, body_bytes FROM requests
	     WHERE run_id = (SELECT max(run_id) FROM results) ORDER BY seq"
}

last_remarks() {
	sql "SELECT value FROM info WHERE run_id = (SELECT max(run_id) FROM results)"
}

# assert_part FILE FIRST LAST: it holds those bytes of www/big.
assert_part() {
	cmp "$1" <(tail -c +$(($2 + 1)) www/big | head -c $(($3 - $2 + 1)))
}
