# shellcheck shell=bash
# Two network namespaces joined by veth, with nginx in one. Needs common.bash.
export PATH=$PATH:/usr/sbin:/sbin

# join_namespaces FOLDER: serves FOLDER, and sets CLIENT_NS, SERVER_NS, FAR_BASES (plain and TLS,
# IPv4 and IPv6), NGINX_CA and NGINX_LOG. Each namespace's end of the link is named `wire`.
join_namespaces() {
	local namespace host=1
	CLIENT_NS=netbench-client-$BASHPID SERVER_NS=netbench-server-$BASHPID
	as_root ip netns add "$CLIENT_NS" || return
	as_root ip netns add "$SERVER_NS"
	as_root ip -n "$CLIENT_NS" link add wire type veth peer wire netns "$SERVER_NS"
	for namespace in "$CLIENT_NS" "$SERVER_NS"; do
		as_root ip -n "$namespace" -batch - <<-IP
			address add 10.77.0.$host/24 dev wire
			address add fd77::$host/64 dev wire nodad
			link set wire up
			link set lo up
		IP
		host=2
	done
	# shellcheck disable=SC2034 # For the caller.
	FAR_BASES=(http{,s}://10.77.0.2 http{,s}://'[fd77::2]')
	start_far_nginx "$1"
}

# start_far_nginx FOLDER [SERVER_DIRECTIVES]
start_far_nginx() {
	local home=$PWD/far-nginx
	mkdir "$home"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=far \
		-addext subjectAltName=IP:10.77.0.2,IP:fd77::2 -keyout "$home/key.pem" \
		-out "$home/cert.pem" 2>/dev/null
	export NGINX_CA=$home/cert.pem NGINX_LOG=$home/access.log
	: >"$NGINX_LOG"
	cat >"$home/nginx.conf" <<-CONF
		master_process off;
		user $(id -un) $(id -gn);
		pid $home/pid;
		events {}
		http {
			log_format ledger '\$request_method|\$request_uri|\$http_range|\$status|\$body_bytes_sent';
			access_log $NGINX_LOG ledger;
			client_body_temp_path $home; proxy_temp_path $home; fastcgi_temp_path $home;
			uwsgi_temp_path $home; scgi_temp_path $home;
			server {
				listen 80; listen [::]:80; listen 443 ssl http2; listen [::]:443 ssl http2;
				ssl_protocols TLSv1.2 TLSv1.3;
				ssl_certificate $home/cert.pem; ssl_certificate_key $home/key.pem;
				root $(realpath "$1");
				${2-}
			}
		}
	CONF
	as_root ip netns exec "$SERVER_NS" nginx -e "$home/error.log" -c "$home/nginx.conf" 3>&-
}

# Each side loses this share of the TCP packets that reach it.
lose_percent() {
	local namespace
	for namespace in "$CLIENT_NS" "$SERVER_NS"; do
		as_root ip -n "$namespace" link set wire gso_max_segs 1
		as_root ip netns exec "$namespace" nft -f - <<-NFT
			table inet lossy {
				chain in {
					type filter hook input priority 0;
					meta l4proto tcp numgen random mod 100 < $1 drop
				}
			}
		NFT
	done
}

track_in_client() {
	as_root ip netns exec "$CLIENT_NS" "$BUILD/netbench" track "$@"
}

remove_namespaces() {
	local namespace
	for namespace in ${CLIENT_NS-} ${SERVER_NS-}; do
		as_root ip netns pids "$namespace" | as_root xargs -r kill
		as_root ip netns delete "$namespace"
	done 2>/dev/null || true
}
