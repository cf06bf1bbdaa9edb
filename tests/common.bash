# shellcheck shell=bash
# What every command test shares: `load ../common`, then call common_setup and common_teardown.
# Test files run side by side, so each uses its own ports and folders.
bats_require_minimum_version 1.8.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${NETBENCH_BUILD:-$ROOT/build}
CORPUS=${NETBENCH_CORPUS:-$ROOT/../shared/corpus}
PYTHON=/usr/bin/python3 # The one that Debian's packages install into.
export ROOT BUILD CORPUS PYTHON
export PATH=$BUILD:$PATH NETBENCH_PYTHON=$PYTHON AWS_EC2_METADATA_DISABLED=true
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
export PYTHONDONTWRITEBYTECODE=1 no_proxy='*' NO_PROXY='*'
unset COLUMNS NETBENCH_DB NETBENCH_PATH NO_COLOR http_proxy https_proxy HTTP_PROXY HTTPS_PROXY

# Debian's bats takes a skip in setup_file for a failure, so tests/run carries that one out.
[[ $0 != */bats-exec-file ]] || skip() {
	echo "# skip all: $1" >&3
	exit 1
}

# Moves into the test's own empty folder.
common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CACHE_HOME=$BATS_FILE_TMPDIR/cache
}

common_teardown() {
	stop_background "$BATS_TEST_TMPDIR"
	[[ -z ${OPEN_FOLDER-} ]] || as_root rm -rf "$OPEN_FOLDER"
}

# Starts a command that common_teardown ends; from setup_file, stop_background "$BATS_FILE_TMPDIR".
background() {
	"$@" 3>&- &
	echo $! >>"${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/.background"
}

stop_background() {
	[[ -f $1/.background ]] || return 0
	xargs kill <"$1/.background" 2>/dev/null || true
	rm "$1/.background"
}

# Retries a command for up to 20 seconds.
wait_until() {
	local deadline=$((SECONDS + 20))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.02
	done
}

fail() {
	echo "$*" >&2
	return 1
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2"$'\n'"in: $1"
}

refute_contains() {
	[[ $1 != *"$2"* ]] || fail "did not expect: $2"$'\n'"in: $1"
}

# assert_between VALUE LOW HIGH
assert_between() {
	awk -v x="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(x != "" && x >= low && x <= high) }' ||
		fail "expected $2 to $3, got '$1'"
}

# Asks the sqlite3 shell, rather than netbench, what is in ./netbench.db.
sql() {
	sqlite3 -cmd '.timeout 5000' -nullvalue NULL "${NETBENCH_DB:-netbench.db}" "$@"
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi
}

need_root() {
	as_root true 2>/dev/null || skip "needs root, or sudo without a password"
}

# Moves to a folder that `nobody` can use, with a copy of netbench, and sets NOBODY to a prefix.
prepare_nobody() {
	need_root
	OPEN_FOLDER=$(mktemp -d -p /tmp)
	chmod 777 "$OPEN_FOLDER"
	cp "$BUILD"/{netbench,netbench-serve,libnetbench-probe.so} "$OPEN_FOLDER"
	cd "$OPEN_FOLDER" || return
	# shellcheck disable=SC2034 # For the caller.
	NOBODY=(as_root setpriv --reuid=65534 --regid=65534 --clear-groups
		env -u SUDO_UID "HOME=$OPEN_FOLDER" "TMPDIR=$OPEN_FOLDER")
}

track() {
	as_root "$BUILD/netbench" track "$@"
}

need_corpus() {
	[[ -d $CORPUS ]] || skip "no corpus at $CORPUS; set NETBENCH_CORPUS"
}

# Runs a function with each Python of NETBENCH_TEST_PYTHONS as its argument. Each release lays out
# its memory differently, so the test counts as skipped if one is missing. 3.11 is Debian's, and
# 3.14t the free-threaded build.
with_other_pythons() {
	local interpreter release missing=' 3.9 3.10 3.12 3.13 3.14 3.14t 3.15 '
	for interpreter in ${NETBENCH_TEST_PYTHONS-}; do
		release=$("$interpreter" -c 'import sys; print("%d.%d" % sys.version_info[:2] + sys.abiflags)')
		echo "Python $release"
		"$1" "$interpreter"
		missing=${missing/ $release / }
	done
	[[ $missing == ' ' ]] || skip "NETBENCH_TEST_PYTHONS lacks Python${missing% }"
}

# Below the kernel's own range, where a client could take it before the server does.
free_port() {
	"$PYTHON" -I -S -c 'if True:
		import os, socket
		while True:
			port = 10000 + int.from_bytes(os.urandom(4), "big") % 22000
			try:
				socket.socket().bind(("127.0.0.1", port))
				break
			except OSError:
				pass
		print(port)'
}

# start_origin FOLDER [OPTION]...: sets ORIGIN to its URL.
start_origin() {
	local out
	out=$(mktemp -p "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}" .origin.XXXXXX)
	background netbench serve "$@" --port 0 >"$out"
	wait_until test -s "$out"
	ORIGIN=$(head -n 1 "$out")
	export ORIGIN
}
