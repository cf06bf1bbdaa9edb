# asv suites as targets, with asv itself as the witness.
# bats file_tags=unsanitized
load ../common
load ../nginx
load python

setup() {
	common_setup
	export NETBENCH_PYTHON=${NETBENCH_CONDA_PYTHON-} HOME=$PWD
	"$NETBENCH_PYTHON" -c 'import asv' 2>/dev/null ||
		skip "set NETBENCH_CONDA_PYTHON to a Python with asv; see docs/python.md"
	cat >asv.conf.json <<-'JSON'
		{ // asv allows comments, and a last comma.
		  "version": 1, "project": "mine", "repo": ".", "branches": ["HEAD"],
		  "environment_type": "existing", "benchmark_dir": "suite",
		}
	JSON
	mkdir suite
	touch suite/__init__.py
}

teardown() {
	common_teardown
}

# Both print a line for each combination: its benchmark, its place in the list, and its outcome.
outcomes_under_asv() {
	git init -q .
	git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m empty
	"$NETBENCH_PYTHON" -m asv machine --yes >/dev/null
	"$NETBENCH_PYTHON" -m asv run --python=same --set-commit-hash "$(git rev-parse HEAD)" >&2 || true
	netbench import --db asv.db results/*/*.json >&2
	NETBENCH_DB=asv.db outcomes
}

outcomes() {
	sql "SELECT case_name, row_number() OVER (PARTITION BY case_name ORDER BY run_id),
		iif(status IN ('ok', 'skipped'), status, 'failed'),
		(SELECT value FROM metrics m WHERE m.run_id = r.run_id AND name = 'value' AND case_name LIKE '%track_%')
		FROM results r WHERE coalesce(repeat, 1) = 1 ORDER BY 1, 2"
}

@test "the same combinations end the same way as under asv, with the same values" {
	cat >suite/all.py <<-'PY'
		import os, time
		from asv_runner.benchmarks.mark import SkipNotImplemented, skip_benchmark, skip_for_params

		class Once:
		    number = repeat = rounds = 1
		    warmup_time = 0

		class Slices(Once):
		    params = [{"rows": slice(0, 2)}, {"rows": slice(1, 4)}], ["{a}", 7]
		    param_names = ["which rows", "case"]
		    def setup_cache(self):
		        open("made", "w").close()
		        return [1, 10, 100, 1000]
		    def setup(self, numbers, which, case):
		        if (which["rows"].start, case) == (1, 7):
		            raise NotImplementedError
		    def track_sum(self, numbers, which, case):
		        return sum(numbers[which["rows"]]) + len(str(case)) * os.path.exists("made") / 4

		class Skips(Once):
		    params = [1, 2, 3]
		    @skip_for_params([(1,)])
		    def time_some(self, n):
		        if n == 2:
		            raise SkipNotImplemented("no")
		    @skip_benchmark
		    def time_never(self, n): pass

		class Faults(Once):
		    def time_raises(self): 1 / 0
		    def time_hangs(self): time.sleep(60)
		    time_hangs.timeout = 0.5
		    def peakmem_fine(self): bytearray(1000)

		class BadTeardown(Once):
		    def teardown(self): raise RuntimeError
		    def time_it(self): pass

		class BadCache(Once):
		    def setup_cache(self): raise RuntimeError
		    def time_it(self): pass
	PY
	run -1 netbench time asv.conf.json
	assert_equal "$(outcomes)" "$(outcomes_under_asv)"
	assert_equal "$(sql 'SELECT status, count(*) FROM results GROUP BY 1' | xargs)" \
		'failed|3 ok|5 skipped|3 timeout|1'
}

@test "only the benchmark's calls are measured, and a crash keeps its backtrace" {
	serve_ranges
	cat >suite/reads.py <<-'PY'
		import ctypes
		from fetch import get

		class Read:
		    params, param_names = [2, 3], ["count"]
		    number, repeat, rounds, warmup_time = 2, 2, 1, 0
		    def setup_cache(self): get(7)
		    def setup(self, count): get(5)
		    def teardown(self, count): get(1)
		    def time_slice(self, count): get(count)

		def time_crash(): ctypes.string_at(0)
		def time_unwanted(): pass
	PY
	PYTHONPATH=$PWD run -1 netbench track --capture probe 'asv.conf.json/*.Read.*' 'asv.conf.json/*crash'
	assert_equal "$(sql "SELECT params ->> 'count', status, requests FROM results ORDER BY 1" | xargs)" \
		'NULL|crashed|0 2|ok|4 2|ok|4 3|ok|6 3|ok|6'
	assert_equal "$(sql 'SELECT 7 + sum(requests) FROM phases')" "$(wc -l <"$NGINX_LOG")"
	assert_contains "$(sql 'SELECT backtrace FROM crashes')" 'time_crash'
}

@test "a suite that cannot be listed says why" {
	echo 'import no_such_module' >suite/broken.py
	run -2 netbench list asv.conf.json
	assert_contains "$output" "No module named 'no_such_module'"
	NETBENCH_PYTHON=$PYTHON run -2 netbench list asv.conf.json
	assert_contains "$output" 'pip install asv_runner'
}
