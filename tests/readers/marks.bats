# The module that users import in their own scripts.
load ../common

setup() {
	common_setup
}

# Times the script on standard input, with no site-packages to lean on.
time_script() {
	cat >script.py
	run netbench time "$@" -- "$PYTHON" -S script.py
}

phase_names() {
	sql 'SELECT phase FROM phases ORDER BY start_s' | xargs
}

@test "marks reach the database, and a block's end returns to the phase around it" {
	time_script --measure outer <<-'PY'
		import netbench, time
		with netbench.phase("outer"):
		    with netbench.phase("inner"):
		        pass
		    time.sleep(0.05)
		netbench.metric("useful bytes", 9)
		netbench.info("note", "two\nphase lines")
		netbench.checksum(b"123456789")
	PY
	assert_equal "$(sql 'SELECT status, wall_s >= 0.05, checksum FROM results')" 'ok|1|cbf43926'
	assert_equal "$(phase_names)" 'start outer inner other exit'
	assert_equal "$(sql 'SELECT name, value + 0.0 FROM metrics')" 'useful_bytes|9.0'
	assert_equal "$(sql "SELECT value FROM info WHERE name = 'note'")" 'two phase lines'
}

@test "a phase that an exception or an exit code cuts short is not measured" {
	for script in 'with netbench.phase("read"): 1 / 0' 'netbench.phase("read"); raise SystemExit(1)'; do
		time_script --measure read <<<"import netbench"$'\n'"$script"
	done
	assert_equal "$(sql 'SELECT status, measured FROM results' | xargs)" 'failed|0 failed|0'
}

@test "a child that exits does not end its parent's phase" {
	time_script <<-'PY'
		import netbench, os, subprocess, sys
		with netbench.phase("first"):
		    pass
		if not os.fork():
		    sys.exit()
		os.wait()
		subprocess.run([sys.executable, "-S", "-c", "import netbench"], check=True)
		with netbench.phase("second"):
		    pass
	PY
	assert_equal "$(phase_names)" 'start first other second exit'
}

@test "skip gives its reason" {
	time_script <<<'import netbench; netbench.skip("install six")'
	assert_equal "$(sql 'SELECT status, reason FROM results')" 'skipped|install six'
}

@test "outside netbench, or once it has gone, marks do nothing" {
	mkfifo unheard
	for marks in '' unheard missing; do
		run -0 env NETBENCH_MARKS=$marks PYTHONPATH="$ROOT/cases/python" timeout 20 "$PYTHON" -S -c '
import netbench
with netbench.phase("read"):
    netbench.metric("n", 1), netbench.info("k", "v"), netbench.checksum(7), netbench.skip("no")
print("went on")'
		assert_equal "$output" 'went on'
	done
	assert_equal "$(ls)" unheard
}
