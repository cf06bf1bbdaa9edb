# shellcheck shell=bash
# What the HDF5 tests share. Needs common.bash.

hread() {
	"$BUILD/netbench-read" "$@"
}

generate() {
	"$BUILD/netbench-generate" "$@" >/dev/null
}

# The checksum alone.
sum_of() {
	local said
	said=$(hread "$@") && echo "${said##*=}"
}

peer() {
	"$PYTHON" "$BATS_TEST_DIRNAME/peers.py" "$@"
}

# LINDI needs zarr 2, so it may have an interpreter apart from the one that has zarr 3.
CONDA=${NETBENCH_LINDI_PYTHON:-${NETBENCH_CONDA_PYTHON-}}

conda_peer() {
	"$CONDA" "$BATS_TEST_DIRNAME/peers.py" "$@"
}

need_conda() {
	"${CONDA:-false}" -c 'import importlib.util as u, sys
sys.exit(not all(map(u.find_spec, sys.argv[1:])))' "$@" ||
		skip "set NETBENCH_CONDA_PYTHON to a Python with: $*"
}

has_hdf5() {
	grep -q 'define HAVE_HDF5' "$BUILD/config.h"
}

need_hdf5() {
	has_hdf5 || skip "built without HDF5"
}

# Defines the hooks of a file whose function fill_served writes what its tests read, in $SERVED, and
# starts nginx there.
# shellcheck disable=SC2317 # bats calls them.
run_tests_on_served_files() {
	setup_file() {
		has_hdf5 || return 0
		export SERVED=$BATS_FILE_TMPDIR/served
		mkdir "$SERVED" && cd "$SERVED" || return
		fill_served
	}
	teardown_file() { stop_background "$BATS_FILE_TMPDIR"; }
	setup() {
		need_hdf5
		common_setup
	}
	teardown() { common_teardown; }
}

# check_listed LIST PREFIX [OPTION]...: each line of the list is FILE DATASET CRC.
check_listed() {
	local file dataset crc
	[[ -s $1 ]]
	while read -r file dataset crc; do
		assert_equal "$file $dataset $(sum_of "$2$file" --dataset "$dataset" "${@:3}")" \
			"$file $dataset $crc"
	done <"$1"
}

# refused STATUS TEXT ARGUMENT...: `read` fails with one line that holds the text.
refused() {
	local said code=0
	said=$(hread "${@:3}" 2>&1 >/dev/null) || code=$?
	assert_contains "$said" "$2"
	refute_contains "$said" $'\n'
	assert_equal "$code" "$1"
}

# Sets REQUESTS to nginx's log lines for one `read`. nginx logs a request once it has answered
# it, and has one process, so all are there by the time that a later one is.
logged_read() {
	: >"$NGINX_LOG"
	hread "$@" >/dev/null
	curl -s -o /dev/null "$NGINX_HTTP/end-of-read"
	wait_until grep -q end-of-read "$NGINX_LOG"
	mapfile -t REQUESTS < <(grep -v end-of-read "$NGINX_LOG")
}

logged_bytes() {
	printf '%s\n' "${REQUESTS[@]}" | awk -F '|' '{ bytes += $5 } END { print bytes }'
}
