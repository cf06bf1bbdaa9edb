# Which source `track` and `replay` use, what they say of it, and what --resume keeps.
load ../common
load ../nginx
load live
load sudoer
load sources

run_tests_with_both_sources

said() {
	grep '^netbench: ' <<<"$output"
}

@test "it says once which source it uses, and records files with either" {
	head -c 5000 /dev/zero >data
	run -0 track_with probe --repeat 2 -- dd if=data of=/dev/null
	assert_equal "$(said)" 'netbench: recording with the probe, a library loaded into the program, which needs no root'
	assert_equal "$(last 'file_bytes_read, requests, packets_down')" '5000|0|NULL'
	run -0 track_with packets --repeat 2 -- dd if=data of=/dev/null
	assert_equal "$(said)" 'netbench: recording requests from captured packets'
	assert_equal "$(last 'file_bytes_read, requests, packets_down')" '5000|0|0'
	for source in packets probe; do
		track_with $source --no-files -- dd if=data of=/dev/null
		assert_equal "$(last 'file_bytes_read, requests')|$(of_last files 'count(*)')" 'NULL|0|0'
	done
}

@test "time puts nothing into the program" {
	# shellcheck disable=SC2016 # The case's shell expands them.
	as_lab "$NETBENCH" time -- sh -c 'grep -c netbench-probe /proc/$$/maps; echo "$NETBENCH_PROBE"'
	assert_equal "$(last 'trim(stdout_tail, char(10)), attribution, file_reads')" '0|NULL|NULL'
}

@test "--capture insists, and options about packets need packets" {
	refused() {
		run "-$1" as_lab "$NETBENCH" track "${@:3}" -- touch ran
		assert_contains "$output" "$2"
		assert_equal "${#lines[@]} $(ls)" '1 '
	}
	refused 3 'needs root; run it with sudo' --capture packets
	refused 2 'takes packets|probe' --capture pcap
	for option in --filter=tcp --interface=lo --headers-only --save-pcap=saved; do
		refused 3 "${option%=*} needs packet capture" "$option"
		refused 2 "${option%=*} needs packet capture" "$option" --capture probe
	done
	as_lab sudo -n "$NETBENCH" track --capture probe -- curl -s "$NGINX_HTTP/small"
	assert_equal "$(last 'attribution, requests')" 'probe|1'
}

@test "root in a container gets the probe, without BPF or without raw sockets" {
	run -0 track_without_bpf -- curl -s "$NGINX_HTTP/big"
	assert_contains "$(said)" 'recording with the probe, since the kernel refuses'
	assert_equal "$(last attribution)" probe
	assert_ledger_is_log 1
	local without_raw=(as_root setpriv --bounding-set -net_raw "$BUILD/netbench" track)
	run -0 "${without_raw[@]}" -- curl -s "$NGINX_HTTP/big"
	assert_contains "$(said)" 'recording with the probe'
	assert_ledger_is_log 1
	run -3 "${without_raw[@]}" --capture packets -- true
	assert_contains "$output" CAP_NET_RAW
}

# ASan's own start-up reads behind the probe's back, which rightly makes the count a lower bound.
# bats test_tags=unsanitized
@test "replay without root counts its requests with the probe" {
	track_with packets -- curl -s "$NGINX_HTTP/small?[1-3]"
	assert_ledger_is_log 3
	as_lab_without_rights "$NETBENCH" replay 1
	assert_equal "$(last 'case_name, attribution')" 'replay|probe'
	assert_ledger_is_log 3
}

# Makes the latest batch look as if netbench had been stopped before its second run.
cut_short() {
	as_lab sqlite3 netbench.db "UPDATE run SET status = 'interrupted' WHERE run_id = (SELECT max(run_id) FROM run);
		UPDATE batch SET finished_at = NULL WHERE batch_id = (SELECT max(batch_id) FROM batch)"
}

@test "a resumed batch keeps its source and --no-files" {
	track_with probe --repeat 2 --no-files -- true
	cut_short
	as_lab sudo -n "$NETBENCH" track --resume
	assert_equal "$(sql 'SELECT DISTINCT status, attribution, file_reads FROM results')" 'ok|probe|NULL'

	track_with packets --repeat 2 -- true
	cut_short
	run -3 as_lab "$NETBENCH" track --resume
	assert_contains "$output" 'b2 was measured by capturing packets'
	run -2 as_lab sudo -n "$NETBENCH" track --resume --capture probe
	as_lab sudo -n "$NETBENCH" track --resume
	assert_equal "$(last 'status, attribution')" 'ok|process'
}
