#!/usr/bin/env bats
load ../common
load ../nginx
load exchange

setup() { common_setup; }
teardown() { common_teardown; }

check() {
	"$PYTHON" -I "$BATS_TEST_DIRNAME/check_exports.py" "$@"
}

analyze() {
	local name
	for name in "$@"; do
		netbench analyze "$CAPTURES/$name.pcapng" --label wire >/dev/null 2>&1
	done
}

validate_har() {
	[[ -d $BATS_TEST_DIRNAME/node_modules ]] || skip "no har-validator; run tests/exchange/install"
	NODE_PATH=$BATS_TEST_DIRNAME/node_modules node -e '
		require("har-validator").har(JSON.parse(require("fs").readFileSync(0)))
			.catch(error => { console.error(error.errors); process.exit(1) })' <"$1"
}

@test "CSV and JSON hold a view's values, and a formula stays text" {
	analyze http1
	netbench time --label wire --name '=1+1' -- sh -c 'printf "@a,\"b\"\nc"' >/dev/null
	for view in results requests connections batches; do
		netbench export wire --view $view >rows.csv
		netbench export wire --view $view -o rows.json
		check table $view rows.csv rows.json
	done
	assert_contains "$(netbench export)" ",\"'=1+1\","
}

@test "Markdown gives a row for each case, then what failed and where" {
	save_sweep
	run -1 netbench time suite.json
	run -0 netbench export --format markdown
	assert_equal "${lines[0]}" '| case | time | memory | runs |'
	assert_equal "$(grep -c '^| sum n=. | .* | 2 ok |$' <<<"$output")" 4
	assert_contains "$output" '| **2 failed** |'
	assert_contains "$output" '- **later:** skipped: not yet.'
	assert_contains "$output" "Measured by $(netbench --version) on "
	netbench time --name 'a|b <img src=x>' -- true
	netbench export -o table.md
	assert_contains "$(cat table.md)" '| a\|b \<img src=x\> |'
	assert_contains "$(netbench export --format markdown --view phases)" '| run_id | phase |'
}

@test "Markdown names a finding's rule, and says why a figure is only an estimate" {
	analyze http1
	sql "UPDATE run SET requests_exact = 0;
		INSERT INTO run_finding (run_id, rule, message, site) VALUES (1, 'serial', 'One at a time.', 'read.py:12 load')"
	run -0 netbench export --format markdown
	assert_contains "$output" '- **read.py:12:** \[serial\] One at a time.'
	assert_contains "$output" 'request count is an estimate'
}

@test "a HAR lists what nginx logged, and passes har-validator" {
	analyze http1 http2-parallel tls13
	netbench export wire -o wire.har
	assert_equal "$(jq -r '.log.entries[] | [.request.method, (.request.url | sub(".*//[^/]*"; "")),
		.response.status] | join("|")' wire.har | sort)" \
		"$(cut -d '|' -f 1,2,4 "$CAPTURES"/{http1,http2-parallel,tls13}.log |
			sed 's/sig=[0-9a-f]*/sig=REDACTED/' | sort)"
	jq -e '.log.entries | all(.time - (.timings | ([.connect, 0] | max) + .send + .wait + .receive)
		| fabs < 1e-6)' wire.har
	assert_equal "$(jq '[.log.entries[] | select(.timings.ssl > 0)] | length' wire.har)" \
		"$(sql 'SELECT count(*) FROM connections WHERE handshake_s > 0')"
	validate_har wire.har
}

@test "a HAR stays valid with estimates, odd URLs, no response and no requests" {
	tcpdump -r - -w - <"$CAPTURES/tls13.pcapng" >opaque.pcap # Without its keys.
	netbench analyze opaque.pcap --label wire
	analyze http1
	sql "UPDATE run_request SET url = 'http://[::1]:8/a b/é%zz</script>?q=[1]&flag', http_status = NULL,
		response_start_s = NULL, end_s = NULL, complete = 0 WHERE run_id = 2 AND position = 0"
	netbench import --label wire "$SAMPLES/asv-1.json"
	netbench export wire -o wire.har
	assert_contains "$(jq -r '.log.entries[0].comment' wire.har)" 'An estimate'
	assert_contains "$(cat wire.har)" '"http://[::1]:8/a%20b/%C3%A9%25zz%3C/script%3E?q=%5B1%5D&flag"'
	validate_har wire.har
}

@test "a trace's slices nest, even where HTTP/2 requests overlap" {
	analyze http1 http2-parallel tls13-pipelined
	netbench export wire --format trace -o trace.json
	check trace trace.json
}

@test "reals are spelt with the fewest digits that give the same number" {
	netbench time -- true
	local numbers=(0 0.0001 1e-05 0.5 12 100 0.272946524 0.30000000000000004 999999.999999999 1000000.5 -0.25)
	for number in "${numbers[@]}"; do
		assert_equal "$(netbench query --format csv "SELECT CAST($number AS REAL)" | tail -n 1)" "$number"
	done
}

@test "a trace has the run's activities, memory and busy cores" {
	netbench time -- true
	sql "DELETE FROM run_moment; UPDATE run SET total_s = 3;
		INSERT INTO run_moment (run_id, position, time_s, rss_bytes, busy_cores, activity) VALUES
			(1, 0, 1, 100, 1, 'compute'), (1, 1, 2, 300, 2, 'compute'), (1, 2, 3, 200, 0, 'file-io')"
	netbench export --format trace -o trace.json
	events() { jq -c "[.traceEvents[] | select($1) | [.ts, .dur // .args[]]]" trace.json; }
	assert_equal "$(events '.name == "computing" or .name == "waiting for files"')" '[[0,2000000],[2000000,1000000]]'
	assert_equal "$(events '.name == "memory"')" '[[0,100],[1000000,300],[2000000,200]]'
	assert_equal "$(events '.name == "cores"')" '[[0,1],[1000000,2],[2000000,0]]'
}

@test "nwb statistics agree with tshark's" {
	analyze tls13
	netbench export --format nwb -o nwb.json
	read -r packets bytes seconds < <(tshark -r "$CAPTURES/tls13.pcapng" -Y tcp -T fields -e frame.len \
		-e tcp.time_delta | awk '{ bytes += $1; s += $2 } END { printf "%d %d %.9f\n", NR, bytes, s }')
	statistics() {
		netbench export --format nwb | jq -r '.results[][] | objects | [.[]][:7] | join(" ")'
	}
	assert_equal "$(statistics)" "$packets 0 0 $packets $bytes 0 $bytes"
	jq -e --argjson s "$seconds" '.results[][] | objects | .total_transfer_time_in_seconds - $s
		| fabs < 1e-6' nwb.json

	IFS='|' read -r down up bytes_down bytes_up < <(sql 'SELECT sum(packets_down), sum(packets_up),
		sum(frame_bytes_down), sum(frame_bytes_up) FROM connections')
	sql "UPDATE run_connection SET peer = '192.0.2.1:443'"
	assert_equal "$(statistics)" "$packets $up $down $up $bytes $bytes_down $bytes_up"
	sql "UPDATE run_connection SET peer = '[2001:db8::1]:80', local = '[2001:db8::2]:5000'"
	assert_equal "$(statistics)" "$packets $up 0 0 $bytes 0 0"
	sql 'UPDATE run SET dropped_packets = 5'
	assert_contains "$(statistics 2>&1)" '1 run dropped packets'
}

@test "nwb statistics are of the measured phase" {
	need_root
	mkdir site
	head -c 2000000 /dev/zero >site/big
	head -c 1000 /dev/zero >site/small
	start_origin site
	# shellcheck disable=SC2016 # The case's shell expands these.
	script='curl -so /dev/null "$0/big"; sleep 0.1; netbench mark phase slice; sleep 0.1
		[ "$1" = cached ] || curl -so /dev/null "$0/small"; sleep 0.1; netbench mark phase end'
	statistics() { netbench export --format nwb | jq -r ".results[][] | objects | $1"; }
	track --measure slice -- sh -c "$script" "$ORIGIN" cached
	assert_equal "$(statistics '[.[]][:8] | add')" 0
	track --measure slice -- sh -c "$script" "$ORIGIN" fetched
	assert_equal "$(statistics '"\(.total_transfer_in_number_of_packets)|\(.total_transfer_in_bytes)"')" \
		"$(sql 'SELECT packets_up + packets_down, frame_bytes_up + frame_bytes_down FROM connections WHERE run_id = 2 AND connection = 2')"
}

@test "a full disk leaves the earlier file, and drafts go where TMPDIR says" {
	need_root
	as_root unshare --mount true || skip "cannot make a mount namespace"
	netbench time --repeat 40 -- true
	mkdir small
	cat >inside.sh <<-'EOF'
		mount -t tmpfs -o size=12k tmpfs small
		echo precious | tee small/a.json >small/a.html
		chown --reference=. small/* # Under sudo, netbench writes as the user.
		"$1" export -o small/a.json; echo "exit $?"
		"$1" report -o small/a.html; echo "exit $?"
		TMPDIR=small "$1" export --format json -o /dev/null; echo "exit $?"
		cat small/*; ls -A small
	EOF
	run --separate-stderr as_root unshare --mount sh inside.sh "$BUILD/netbench"
	assert_equal "$(xargs <<<"$output")" "exit 3 exit 3 exit 3 precious precious a.html a.json"
	# shellcheck disable=SC2154 # run sets it.
	assert_contains "$stderr" "cannot write small/a.html: No space left on device; the file is unchanged"
	assert_contains "$stderr" "set TMPDIR"
}

@test "an nwb export imports back equal" {
	cat >odd.json <<-'JSON'
		{"cases": [{"name": "a.b", "command": ["true"], "repeat": 3,
		  "params": {"text": ["it's \"é\"\n\\", "7"], "n": [1.5], "flag": [true]}}]}
	JSON
	netbench time odd.json --label wire
	analyze http1
	netbench export wire --format nwb -o first.json
	check nwb_params first.json
	netbench import first.json --db back.db
	netbench export --format nwb --db back.db | cmp - first.json
	runs='SELECT suite, case_name, params, repeat, wall_s, machine FROM results ORDER BY 1, 2, 3, 4'
	assert_equal "$(sqlite3 -quote back.db "$runs")" "$(sqlite3 -quote netbench.db "$runs")"

	netbench import "$SAMPLES/nwb.json"
	assert_equal "$(netbench export --format nwb | jq -S .)" "$(jq -S . "$SAMPLES/nwb.json")"
}

@test "a SAS signature is in neither the database nor any export" {
	need_root
	mkdir site
	echo hello >site/blob
	secret=Zm9vYmFyU2VjcmV0U2lnbmF0dXJl
	start_nginx site "location = /moved { return 302 /blob?sv=1&sig=$secret; }"
	cat >sas.json <<-'JSON'
		{"cases": [{"name": "get", "command": ["curl", "-sSLv", "-w", "%{{url_effective}}", "{url}"]}]}
	JSON
	track sas.json --label sas --filter "port ${NGINX_HTTP##*:}" \
		--param "url=$NGINX_HTTP/moved?sv=1&sig=$secret"
	assert_equal "$(grep -c "sig=$secret" "$NGINX_LOG")" 2
	mkdir out
	for format in markdown har trace nwb; do
		netbench export --format $format -o out/$format
		grep -q 'sig=REDACTED' out/$format || [[ $format == markdown ]]
	done
	for view in $(sql "SELECT name FROM sqlite_schema WHERE type = 'view'"); do
		netbench export --view "$view" -o "out/$view.csv"
		netbench export --view "$view" -o "out/$view.json"
	done
	netbench import netbench.db --db out/copy.db
	run -1 grep -ral "$secret" netbench.db* out
}

@test "an export that is refused says why and leaves the file alone" {
	netbench import --label all "$SAMPLES"/asv-?.json
	echo precious >kept
	run -2 netbench export --view reqests -o kept
	assert_contains "$output" requests
	run -2 netbench export --format har --view phases -o kept
	assert_contains "$output" '--view works with csv'
	run -2 netbench export all --format nwb -o kept
	assert_contains "$output" "one machine's runs"
	run -2 netbench export all:case=io.time_broken --format nwb -o kept
	assert_contains "$output" 'none of these runs has a time'
	assert_equal "$(cat kept)" precious
	run -2 netbench export -o netbench.db
	assert_contains "$output" 'is the results database'
	run -2 netbench export -o absent/rows.csv
	run -3 netbench export -o /dev/full
}
