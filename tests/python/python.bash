# shellcheck shell=bash
# What the tests of the Python package share. Needs common.bash and nginx.bash.

# Serves 64 kB at $URL and $TLS_URL, and writes fetch.py, whose get(N) reads N ranges of 1,000 bytes.
serve_ranges() {
	mkdir served
	head -c 64000 /dev/urandom >served/data
	start_nginx served
	export URL=$NGINX_HTTP/data TLS_URL=$NGINX_HTTPS/data SSL_CERT_FILE=$NGINX_CA
	cat >fetch.py <<-'PY'
		import os, urllib.request
		def get(count, url=os.environ["URL"], step=1000):
		    for i in range(count):
		        span = f"bytes={i * step}-{i * step + 999}"
		        urllib.request.urlopen(urllib.request.Request(url, headers={"Range": span})).read()
	PY
}

# The probe is what a user without root gets.
track_python() {
	netbench track --capture probe --show-output -- "$PYTHON" "$@"
}
