# %%netbench cells, in a notebook that nbconvert runs.
# bats file_tags=unsanitized
load ../common
load ../nginx
load python

setup() {
	common_setup
	serve_ranges
	export HOME=$PWD
}

teardown() {
	common_teardown
}

write_notebook() {
	"$PYTHON" -c 'if True:
		import json, sys
		cells = [dict(cell_type="code", source=source, metadata={}, outputs=[], execution_count=None)
			for source in sys.argv[1:]]
		print(json.dumps(dict(cells=cells, metadata={}, nbformat=4, nbformat_minor=4)))' "$@" >book.ipynb
}

@test "each cell shows its own counts and findings, and behaves as a cell" {
	head -c 4M /dev/zero >big
	write_notebook $'%load_ext netbench\nfrom fetch import get\nget(1)' \
		$'%%netbench\nget(3)\nanswer = 6 * 7\nanswer + 1' \
		$'%%netbench quiet\nprint(answer, flush=True)' \
		$'%%netbench\nfor _ in range(250): open("big", "rb").read()' \
		$'%%netbench\nget(1)\n1 / 0'
	track_python -m nbconvert --execute --allow-errors --to markdown book.ipynb
	assert_equal "$(grep -o '· .*' book.md | sed -E 's/[0-9]+ file reads/N file reads/')" \
		"$(printf '· %s\n' '3 requests · 3.00 kB received' '0 requests' \
			'0 requests · N file reads · 1.05 GB read' '1 request · 1.00 kB received')"
	for text in '    43' '    42' '[duplicate]' '----> 2 1 / 0' ZeroDivisionError; do
		assert_contains "$(<book.md)" "$text"
	done
	assert_equal "$(sql "SELECT phase, requests FROM phases WHERE phase IN ('cell 2', 'quiet')" | xargs)" \
		'cell 2|3 quiet|0'
	assert_equal "$(sql 'SELECT requests FROM results')" "$(wc -l <"$NGINX_LOG")"
	# Jupyter knocks until its kernel listens, and searches this folder for templates.
	assert_equal "$(sql "SELECT message FROM findings WHERE rule IN ('failed-connect', 'missing-probes')")" ''
}

@test "a browser's requests to Jupyter are not a cell's" {
	local port
	port=$(free_port)
	background wait_until curl -sf -o /dev/null "http://127.0.0.1:$port/fetch.py"
	track_python -c 'if True:
		import http.server, ipykernel, netbench, sys
		from fetch import get
		with netbench.phase("cell") as cell:
			address = "127.0.0.1", int(sys.argv[1])
			http.server.HTTPServer(address, http.server.SimpleHTTPRequestHandler).handle_request()
			get(2)
		assert (cell.requests, cell.connections) == (2, 2), cell' "$port"
	assert_equal "$(sql 'SELECT requests FROM results')" 3
}

@test "outside netbench a cell runs, and says how to measure it" {
	PYTHONPATH=$ROOT/cases/python run -0 "$PYTHON" -m IPython -c \
		'import netbench; get_ipython().run_cell("%%netbench\nprint(6 * 7)")'
	assert_contains "$output" $'42\nThis cell was not measured'
}
