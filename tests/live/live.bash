# shellcheck shell=bash
# What the tests of live captures share. Needs common.bash and nginx.bash.
export HERE=$ROOT/tests/live

# At the top of a file: defines its four hooks. Each test starts with an empty access log, and has
# nginx's plain PORT, its SECURE bases, all its BASES, and the command SOCKETS.
# shellcheck disable=SC2317 # bats calls them.
run_tests_beside_witness() {
	setup_file() { start_witness; }
	teardown_file() { stop_background "$BATS_FILE_TMPDIR"; }
	setup() { setup_beside_witness; }
	teardown() { common_teardown; }
}

# shellcheck disable=SC2034 # For the tests.
setup_beside_witness() {
	common_setup
	: >"$NGINX_LOG"
	PORT=${NGINX_HTTP##*:}
	SECURE=("$NGINX_HTTPS" "${NGINX_HTTPS/127.0.0.1/[::1]}")
	BASES=("$NGINX_HTTP" "${NGINX_HTTP/127.0.0.1/[::1]}" "${SECURE[@]}")
	SOCKETS=("$PYTHON" -I -S "$HERE/sockets.py")
}

# From setup_file: nginx, serving /small (100 bytes) and /big (300,000), and taking PUTs.
start_witness() {
	need_root
	mkdir "$BATS_FILE_TMPDIR/www"
	head -c 100 /dev/urandom >"$BATS_FILE_TMPDIR/www/small"
	head -c 300000 /dev/urandom >"$BATS_FILE_TMPDIR/www/big"
	start_nginx "$BATS_FILE_TMPDIR/www" 'dav_methods PUT; client_max_body_size 0;'
	trust_nginx
}

trust_nginx() {
	export CURL_CA_BUNDLE=$NGINX_CA SSL_CERT_FILE=$NGINX_CA REQUESTS_CA_BUNDLE=$NGINX_CA
	export NODE_EXTRA_CA_CERTS=$NGINX_CA
}

# The columns of the last run.
last() {
	sql "SELECT $1 FROM results ORDER BY run_id DESC LIMIT 1"
}

log_has_lines() {
	(($(wc -l <"$NGINX_LOG") >= $1))
}

# The last run made $1 requests, and each is what nginx logged. Empties the log.
assert_ledger_is_log() {
	wait_until log_has_lines "$1"
	assert_equal "$(last 'requests, requests_exact, coalesce(dropped_packets, attribution)' | sed 's/probe$/0/')" "$1|1|0"
	assert_equal "$(last body_bytes_down)" "$(awk -F '|' '{ n += $5 } END { printf "%.0f", n }' "$NGINX_LOG")"
	diff <(sort "$NGINX_LOG") <(sql "
		SELECT method, url, coalesce('bytes=' || range_start || '-' || range_end, '-'),
			http_status, body_bytes
		FROM requests WHERE run_id = (SELECT max(run_id) FROM results)" |
		sed -E 's,\|https?://[^/]*,|,' | sort)
	: >"$NGINX_LOG"
}

# Without these two capabilities the kernel refuses BPF, as in most containers.
track_without_bpf() {
	as_root setpriv --bounding-set -bpf,-sys_admin "$BUILD/netbench" track "$@"
}
