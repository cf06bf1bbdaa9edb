#!/usr/bin/env bats
# How a case's connections reach the mirror. Without LD_PRELOAD, curl stands for a Go program.
# shellcheck disable=SC2016 # The case's shell expands $URL.
load ../common
load mirror

@test "the probe steers HTTPS from a client that knows no proxy, for a user without root" {
	start_tls_archive 127.0.0.2
	prepare_nobody
	cp "$BATS_TEST_TMPDIR/cert.pem" .
	local read=(curl -fs --noproxy '*' "$URL/small")
	"${NOBODY[@]}" SSL_CERT_FILE=cert.pem ./netbench track --mirror m -- "${read[@]}"
	stop_archive
	"${NOBODY[@]}" ./netbench track --mirror m --offline -- "${read[@]}"
	assert_equal "$(last 'attribution, requests_exact')" "probe|1"
	assert_equal "$(last_requests)" "GET|$URL/small|NULL|200|6"
}

@test "the proxy variables steer what the probe cannot see, and its ledger is exact" {
	start_tls_archive 127.0.0.2
	local script='curl -fsr 0-9 $URL/big; env -u LD_PRELOAD curl -sLr 5-99999 $URL/big $URL/absent'
	local expected="GET|$URL/big|bytes=0-9|206|10
GET|$URL/big|bytes=5-99999|206|99995
GET|$URL/absent|bytes=5-99999|404|9"
	SSL_CERT_FILE=cert.pem mirrored "$script"
	stop_archive
	mirrored --offline "$script"
	assert_equal "$(last_requests)" "$expected"
	assert_equal "$(last 'requests_exact, requests, connections')" "1|3|2"
	need_root
	track --capture packets --mirror m --offline -- env -u SSLKEYLOGFILE "URL=$URL" sh -c "$script"
	assert_equal "$(last_requests)" "$expected"
	assert_equal "$(last 'requests_exact, requests, connections')" "1|3|2"
}

@test "a connection that gets past both is reported, and offline is stopped and fails the run" {
	local script='env -u LD_PRELOAD curl -s --noproxy "*" $URL/small || true'
	mirrored "$script"
	assert_contains "$(last_remarks)" "1 connection bypassed the mirror, the first from curl to 127.0.0.1 port ${URL##*:}"
	assert_equal "$(last 'status, requests_exact')" "ok|0"
	run -1 mirrored --offline --no-backtrace "$script"
	assert_contains "$(last reason)" "1 connection tried to bypass the mirror"
	assert_equal "$(wc -l <archive.log)" 1
}

# bats test_tags=unsanitized
@test "offline, no name is looked up and nothing is contacted; online, the user's proxy is used" {
	http_proxy=$URL no_proxy='' NO_PROXY='' mirrored 'curl -fs http://archive.invalid/small'
	assert_equal "$(<archive.log)" "GET http://archive.invalid/small - 200"
	strace -fo calls -e connect netbench time --no-backtrace --mirror m --offline -- \
		curl -fs --noproxy '*' http://archive.invalid/small
	assert_equal "$(last stdout_tail)" small
	assert_equal "$(grep -o 'sin6\?_port=[^}]*' calls)" \
		"sin_port=htons($(last origin_url | cut -d : -f 3)), sin_addr=inet_addr(\"127.0.0.1\")"
}

@test "IPv6 is steered, and the case's own servers are left alone" {
	cat >own.py <<-'PYTHON'
		import socket, sys
		server = socket.create_server(("127.0.0.1", 0))
		socket.create_connection(server.getsockname()).sendall(b"mine")
		print(server.accept()[0].recv(4).decode())
		client = socket.create_connection(("::1", 9))
		client.sendall(f"GET /small HTTP/1.0\r\nHost: {sys.argv[1][7:]}\r\n\r\n".encode())
		print(client.makefile().read().split()[-1])
	PYTHON
	mirrored "$PYTHON -S own.py $URL"
	assert_equal "$(last stdout_tail | xargs)" "mine small"
	refute_contains "$(last_remarks)" "bypass"
}

@test "a client that reads only the system's authorities trusts it, and one with its own is told" {
	start_tls_archive 127.0.0.1
	local script='import ssl, sys, http.client
client = http.client.HTTPSConnection(sys.argv[1][8:], context=ssl.create_default_context(cafile=sys.argv[2]))
client.request("GET", "/small")
print(client.getresponse().read().decode())'
	export SSL_CERT_FILE=cert.pem
	netbench time --mirror m -- "$PYTHON" -Sc "$script" "$URL" /etc/ssl/certs/ca-certificates.crt
	assert_equal "$(last stdout_tail)" small
	run -1 netbench time --mirror m -- "$PYTHON" -Sc "$script" "$URL" cert.pem
	assert_contains "$(last_remarks)" "set SSL_CERT_FILE to that file"
}
