# shellcheck shell=bash
# One user, with each source of requests: packets under sudo, and the probe with no rights at all.
# Needs common.bash, nginx.bash, live.bash and sudoer.bash.

# At the top of a file, like run_tests_beside_witness. HERE becomes a copy that the user can reach.
# shellcheck disable=SC2317 # bats calls them.
run_tests_with_both_sources() {
	setup_file() { start_lab_witness; }
	teardown_file() {
		stop_background "$BATS_FILE_TMPDIR"
		remove_sudoer
	}
	setup() {
		HERE=$LAB/scripts
		setup_beside_witness
		enter_lab_folder
	}
	teardown() { common_teardown; }
}

start_lab_witness() {
	make_sudoer
	start_witness
	install -D -m 644 -t "$LAB/scripts" "$HERE"/*.{py,mjs} "$NGINX_CA"
	export NGINX_CA=$LAB/scripts/${NGINX_CA##*/}
}

# track_with packets|probe ARGUMENT...: netbench is left to choose, and must choose that one.
track_with() {
	local status=0 variables=(AWS_EC2_METADATA_DISABLED=true "PYTHONPATH=$LAB/python"
		{CURL_CA_BUNDLE,SSL_CERT_FILE,REQUESTS_CA_BUNDLE,NODE_EXTRA_CA_CERTS}"=$NGINX_CA")
	if [[ $1 == packets ]]; then
		as_lab "${variables[@]}" sudo -n "$NETBENCH" track "${@:2}" || status=$?
	else
		as_lab_without_rights "${variables[@]}" "$NETBENCH" track "${@:2}" || status=$?
	fi
	assert_equal "$(last attribution)" "${1/packets/process}" && return $status
}

# of_last VIEW COLUMNS [CONDITION]
of_last() {
	sql "SELECT $2 FROM $1 WHERE run_id = (SELECT max(run_id) FROM results) AND ${3:-1}"
}

# both_equal_log COUNT COMMAND...: each source's ledger is nginx's log, and they have the same rows.
both_equal_log() {
	local source
	for source in packets probe; do
		track_with $source -- "${@:2}"
		assert_ledger_is_log "$1"
		of_last requests 'protocol, method, url, range_header, content_range, content_length,
			http_status, body_bytes, body_bytes_up, complete, exact, ended_by' | sort >$source.rows
	done
	diff packets.rows probe.rows
}

# both_give VIEW COLUMNS EXPECTED COMMAND...: these rows come from each source.
both_give() {
	local source
	for source in packets probe; do
		track_with $source -- "${@:4}" >/dev/null || (($? == 1))
		assert_equal "$source: $(of_last "$1" "$2" | sort)" "$source: $3"
	done
}
