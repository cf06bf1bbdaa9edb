# `with netbench.phase(...) as block` gives the block's figures while the script is running.
load ../common
load ../nginx
load python

setup() {
	common_setup
	serve_ranges
}

teardown() {
	common_teardown
}

# Each block writes what it was told, as the sqlite3 shell would print it.
write_two_blocks() {
	cat >script.py <<-PY
		import netbench
		from fetch import get
		get(1, "$URL")
		with netbench.phase("plain") as plain:
		    get(3, "$URL")
		    with open("served/data", "rb", buffering=0) as file:
		        file.read(500), file.read(700)
		plain.requests
		with netbench.phase("tls") as tls:
		    get(5, "$TLS_URL")
		tls.requests
		get(2, "$URL")
		with open("told", "w") as told:
		    for block in plain, tls:
		        assert not block.inexact, block.inexact
		        figures = (getattr(block, name) for name in "$1".split(", "))
		        print(*("NULL" if x is None else round(x * 1e6) for x in figures), sep="|", file=told)
	PY
}

assert_told_as_stored() {
	local columns
	columns=$(sed -E 's/\w+/CAST(round(& * 1e6) AS INTEGER)/g' <<<"$1")
	assert_equal "$(<told)" "$(sql "SELECT $columns FROM phases WHERE phase IN ('plain', 'tls') ORDER BY start_s")"
	assert_equal "$(sql "SELECT requests, body_bytes_down, file_reads, file_bytes_read FROM phases
		WHERE phase IN ('plain', 'tls') ORDER BY start_s" | xargs)" '3|3000|2|1200 5|5000|0|0'
	assert_equal "$(wc -l <"$NGINX_LOG")" 11
}

FIGURES='wall_s, requests, connections, body_bytes_down, body_bytes_up, in_flight_s, max_concurrency, file_reads, file_bytes_read, file_writes, file_bytes_written, packets_up, wire_bytes_down, disk_bytes_read'

@test "a block is told what the phases view then stores, without root" {
	write_two_blocks "$FIGURES"
	track_python script.py
	assert_told_as_stored "$FIGURES"
}

@test "the same from packets" {
	need_root
	write_two_blocks "$FIGURES"
	track --capture packets --show-output -- env "URL=$URL" "SSL_CERT_FILE=$NGINX_CA" "$PYTHON" script.py
	assert_told_as_stored "$FIGURES"
	refute_contains "$(<told)" NULL
}

@test "a block has every figure of the phases view" {
	track_python -c 'import netbench; print(*sorted(netbench.phase.__annotations__), file=open("names", "w"))'
	assert_equal "$(<names)" "$(sql "SELECT name FROM pragma_table_info('phases')
		WHERE name NOT IN ('run_id', 'phase', 'start_s', 'finished') ORDER BY 1" | xargs)"
}

@test "a block includes those inside it, and not others of its name" {
	track_python -c 'if True:
		import netbench
		from fetch import get
		blocks = []
		with netbench.phase("outer") as outer:
			for count in 1, 2:
				with netbench.phase("inner") as inner:
					get(count)
				blocks.append(inner)
		try:
			with netbench.phase("cut") as cut:
				get(4)
				raise KeyError
		except KeyError:
			get(1)
		assert [block.requests for block in (outer, *blocks, cut)] == [3, 1, 2, 4]'
}

@test "a block has its own CPU time, memory and findings" {
	track_python -c 'if True:
		import netbench, time
		from fetch import get
		with netbench.phase("wasteful") as wasteful:
			with open("big", "wb") as file:
				file.write(bytes(4 << 20))
			end = time.process_time() + 0.2  # However quick the machine, enough to be worth a finding.
			while time.process_time() < end:
				open("big", "rb").read()
		with netbench.phase("busy") as busy:
			end = time.process_time() + 0.2
			while time.process_time() < end:
				pass
		assert 0.1 < busy.user_s + busy.system_s < 0.3, busy.user_s
		assert busy.peak_rss_bytes > 1e6
		assert any("[duplicate]" in text for text in wasteful.findings), wasteful.findings
		assert not busy.findings, busy.findings'
}

@test "what cannot be seen is None or inexact, never a plain 0" {
	track_python -c 'if True:
		import mmap, netbench, subprocess
		with netbench.phase("mapped") as mapped, open("served/data", "rb") as file:
			mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[:]
		assert (mapped.file_reads, mapped.requests) == (None, 0)
		with netbench.phase("unseen") as unseen:
			subprocess.run(["/bin/true"], env={})
		assert unseen.requests is None'
	netbench time --show-output -- "$PYTHON" -c 'if True:
		import netbench
		with netbench.phase("timed") as timed:
			pass
		assert timed.requests is None and timed.wall_s > 0'
}

@test "requests on a TLS connection without its keys are not taken for none" {
	netbench track --capture probe --show-output -- env -u SSLKEYLOGFILE "$PYTHON" -c 'if True:
		import http.client, netbench, os
		connection = http.client.HTTPSConnection(os.environ["TLS_URL"].split("/")[2])
		for _ in range(2):
			with netbench.phase("keyless") as keyless:
				connection.request("GET", "/data")
				connection.getresponse().read()
			assert keyless.requests is None or "requests" in keyless.inexact, keyless'
	assert_equal "$(sql 'SELECT requests_exact FROM results')" 0
}

@test "outside netbench the figures are None, and a mistake is named" {
	export PYTHONPATH=$ROOT/cases/python
	run -0 "$PYTHON" -S -c $'import netbench\nwith netbench.phase("a") as a: pass\nprint(a.requests, a.findings)'
	assert_equal "$output" 'None []'
	run -1 "$PYTHON" -S -c $'import netbench\nwith netbench.phase("a") as a: a.requests'
	assert_contains "$output" "once its 'with' block has ended"
	run -1 "$PYTHON" -S -c $'import netbench\nwith netbench.phase("a") as a: pass\na.bytes'
	assert_contains "$output" "no figure 'bytes'; it has wall_s"
}
