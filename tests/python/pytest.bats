# The pytest plugin, and the package as pip installs it.
# bats file_tags=unsanitized
load ../common
load ../nginx
load python

setup() {
	common_setup
	serve_ranges
	cat >test_reads.py <<-'PY'
		import netbench, pytest
		from fetch import get

		pytestmark = pytest.mark.netbench(requests=4)

		@pytest.fixture
		def opened():
		    get(7)

		@pytest.mark.parametrize("count", [4, 5])
		def test_slice(opened, count):
		    with netbench.phase("inner"):
		        get(2)
		    get(count - 2)

		@pytest.mark.netbench(requests=9, received=9000)
		def test_more():
		    get(9)
	PY
}

teardown() {
	common_teardown
}

@test "exactly the test that passes its budget fails, and each has a phase and a row" {
	run -1 track_python -m pytest -q
	assert_contains "$output" '1 failed, 2 passed'
	assert_contains "$output" 'FAILED test_reads.py::test_slice[5]'
	assert_contains "$output" 'requests is 5, over the budget of 4'
	assert_contains "$(sql 'SELECT reason FROM results')" 'exit code 1: FAILED test_reads.py::test_slice[5]'
	assert_equal "$(awk '$2 ~ /^[0-9.]+$/ && $NF ~ /::/ { print $1, $2, $NF }' <<<"$output" | xargs)" \
		'9 9.00 test_reads.py::test_more 5 5.00 test_reads.py::test_slice[5] 4 4.00 test_reads.py::test_slice[4]'
	assert_equal "$(sql "SELECT phase, requests FROM phases WHERE phase LIKE '%more'")" 'test_reads.py::test_more|9'
	assert_equal "$(sql 'SELECT sum(requests) FROM phases')" "$(wc -l <"$NGINX_LOG")"
}

@test "a budget that is mistaken fails, and one that proves nothing says so" {
	cat >test_reads.py <<-'PY'
		import http.server, pytest, threading, urllib.request

		@pytest.mark.netbench(reqs=1)
		def test_misspelt(): pass

		@pytest.mark.netbench(body_bytes_down="5MB")
		def test_text(): pass

		@pytest.mark.netbench(wire_bytes_down=1)
		def test_packets(): pass

		@pytest.mark.parametrize("name", ["é" * 200 + "a", "é" * 200 + "b"])
		def test_long(name): pass

		@pytest.mark.netbench(requests=0)
		def test_own_server():
		    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
		    threading.Thread(target=server.handle_request).start()
		    urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/fetch.py").read()
	PY
	run -1 track_python -m pytest -q
	assert_contains "$output" '2 failed, 4 passed'
	assert_contains "$output" "no figure 'reqs'"
	assert_contains "$output" "body_bytes_down='5MB' must be a number"
	assert_contains "$output" $'test_packets: its budget was not checked\n  wire_bytes_down: counting packets needs sudo'
	assert_contains "$output" $'test_own_server: its budget was not checked\n  requests: it talks to a server'
	assert_equal "$(sql "SELECT count(*) FROM phases WHERE phase LIKE '%test_long%'")" 2
}

@test "under xdist a budget is refused, and other tests run without figures" {
	echo 'def test_free(): pass' >test_free.py
	run -1 track_python -m pytest -q -n 2
	assert_contains "$output" '3 failed, 1 passed'
	assert_contains "$output" 'its budget cannot be checked: netbench cannot tell apart'
	assert_contains "$output" 'No test has figures of its own'
	assert_equal "$(sql "SELECT count(*) FROM phases WHERE phase LIKE '%::%'")" 0
}

@test "pip installs a typed package, whose plugin says that budgets were not checked" {
	"$PYTHON" -m pip install --quiet --no-index --no-build-isolation --no-compile --target site "$ROOT"
	test -e site/netbench/py.typed
	export PYTHONPATH=$PWD/site
	run -0 "$PYTHON" -m pytest -q --strict-markers -W error::pytest.PytestWarning
	assert_contains "$output" '3 passed'
	assert_equal "$(grep -c 'its budget was not checked' <<<"$output")" 3
	run -1 track_python -m pytest -q # Now the plugin is on the path twice.
	assert_contains "$output" '1 failed, 2 passed'
}
