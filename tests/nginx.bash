# shellcheck shell=bash
# Debian's nginx on loopback, as a witness that we did not write. Needs common.bash.

# start_nginx FOLDER [SERVER_DIRECTIVES]: sets NGINX_HTTP and NGINX_HTTPS (URLs; the second also
# offers HTTP/2), NGINX_CA and NGINX_LOG. A log line is: method|uri|range|status|body bytes.
start_nginx() {
	local home http https
	home=$(mktemp -d -p "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}" nginx.XXXXXX)
	http=$(free_port) https=$(free_port)
	while ((https == http)); do https=$(free_port); done
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
		-subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1 \
		-keyout "$home/key.pem" -out "$home/cert.pem" 2>/dev/null
	cat >"$home/nginx.conf" <<-CONF
		daemon off;
		master_process off;
		pid $home/pid;
		events { worker_connections 2048; }
		http {
			log_format ledger '\$request_method|\$request_uri|\$http_range|\$status|\$body_bytes_sent';
			access_log $home/access.log ledger;
			client_body_temp_path $home; proxy_temp_path $home; fastcgi_temp_path $home;
			uwsgi_temp_path $home; scgi_temp_path $home;
			keepalive_requests 1000000;
			server {
				listen 127.0.0.1:$http; listen [::1]:$http;
				listen 127.0.0.1:$https ssl http2; listen [::1]:$https ssl http2;
				ssl_protocols TLSv1.2 TLSv1.3;
				ssl_certificate $home/cert.pem; ssl_certificate_key $home/key.pem;
				root $(realpath "$1");
				${2-}
			}
		}
	CONF
	background "$(PATH=$PATH:/usr/sbin command -v nginx)" -e "$home/error.log" -c "$home/nginx.conf"
	wait_until test -s "$home/pid"
	export NGINX_HTTP=http://127.0.0.1:$http NGINX_HTTPS=https://127.0.0.1:$https
	export NGINX_CA=$home/cert.pem NGINX_LOG=$home/access.log
}
