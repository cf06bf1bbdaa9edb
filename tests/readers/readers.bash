# shellcheck shell=bash
# What the tests of the Python readers share. Needs common.bash.

# A driver alone, without netbench.
drive() {
	PYTHONPATH=$ROOT/cases/python "$PYTHON" -m netbench_readers "$@"
}

# The last line of `netbench read`: crc32=… or sum64=….
native_checksum() {
	netbench read "$@" | tail -n 1
}

need_conda() {
	[[ -x ${NETBENCH_CONDA_PYTHON-} ]] || skip "set NETBENCH_CONDA_PYTHON; see docs/python.md"
}

# The readers that have a run with this status, sorted, on one line.
readers_with() {
	sql "SELECT DISTINCT params ->> 'reader' FROM results WHERE status = '$1' ORDER BY 1" | xargs
}
