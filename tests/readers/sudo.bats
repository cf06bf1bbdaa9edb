# Under sudo, a suite's Python is that of the environment that the user has active.
# bats file_tags=unsanitized
load ../common
load ../live/sudoer
load readers

setup_file() {
	make_sudoer
	install -t "$LAB/bin" "$BUILD"/netbench-{read,generate}
	mkdir "$LAB/bin/builtin"
	cp -r "$ROOT"/cases/{python,demo.json,many-chunks.json} "$LAB/bin/builtin"
	chmod -R a+rX "$LAB/bin/builtin"
}

teardown_file() {
	remove_sudoer
}

setup() {
	common_setup
	enter_lab_folder
}

# Activating an environment puts its folder first on PATH, which sudo replaces.
assert_runs_python_of() {
	as_lab PATH="$1:/usr/bin:/bin" sh -c 'sudo -n "$@"; exit' sh \
		"$NETBENCH" track many-chunks --param size=tiny --param reader=zarr
	assert_equal "$(sql "SELECT status, value FROM results JOIN info USING (run_id)
		WHERE name = 'interpreter'")" "ok|$1/python3"
}

@test "a virtualenv" {
	(umask 022 && "$PYTHON" -m venv --without-pip --system-site-packages venv)
	assert_runs_python_of "$PWD/venv/bin"
}

@test "a conda environment" {
	need_conda
	as_lab test -x "$NETBENCH_CONDA_PYTHON" || skip "other users cannot reach $NETBENCH_CONDA_PYTHON"
	assert_runs_python_of "$(dirname "$NETBENCH_CONDA_PYTHON")"
}
