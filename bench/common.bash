# shellcheck shell=bash
# What the shell benchmarks share: verdicts, and the tests' nginx and namespaces, in a scratch folder.
set -euo pipefail
bats_require_minimum_version() { :; }
tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/../tests" && pwd)
# shellcheck source=../tests/common.bash
source "$tests/common.bash"
# shellcheck source=../tests/nginx.bash
source "$tests/nginx.bash"
# shellcheck source=../tests/live/live.bash
source "$tests/live/live.bash"
# shellcheck source=../tests/live/namespaces.bash
source "$tests/live/namespaces.bash"

BATS_TEST_TMPDIR=$(mktemp -d)
trap 'remove_namespaces; common_teardown; rm -rf "$BATS_TEST_TMPDIR"' EXIT
cd "$BATS_TEST_TMPDIR" || exit
mkdir www
export LC_ALL=C
missed=0
exec 2> >(grep --line-buffered -v -e '^$' -e '^Stored as ' -e '^netbench: recording ' >&2)

# need PROGRAM[:PACKAGE]...: exits 2, naming the Debian packages, unless all are installed.
need() {
	local each missing=()
	for each in "$@"; do
		command -v "${each%:*}" >/dev/null || missing+=("${each#*:}")
	done
	refuse_without "${missing[@]}"
}

# need_modules MODULE...: the same for Debian's Python.
need_modules() {
	local each missing=()
	for each in "$@"; do
		"$PYTHON" -c "import $each" 2>/dev/null || missing+=("python3-$each")
	done
	refuse_without "${missing[@]}"
}

refuse_without() {
	(($#)) || return 0
	echo "bench/${0##*/}: packages are missing; on Debian: sudo apt-get install $*" >&2
	exit 2
}

# What it takes to capture curl's requests to nginx.
need_live_peers() {
	need curl nginx:nginx-light openssl sqlite3 "$PYTHON:python3"
	[[ -x $BUILD/netbench ]] || fail "there is no $BUILD/netbench; run ./bootstrap build" || exit 2
	as_root true 2>/dev/null || fail "bench/${0##*/} needs root, or sudo without a password" || exit 2
}

calculate() {
	awk "BEGIN { printf \"%.3f\", $1 }"
}

# Of the numbers on standard input, one a line.
median() {
	sort -g | awk '{ x[NR] = $1 } END { print (x[int((NR + 1) / 2)] + x[int(NR / 2) + 1]) / 2 }'
}

# verdict TEXT CONDITION: the condition is awk's.
verdict() {
	if awk "BEGIN { exit !($2) }"; then
		echo "holds   $1"
	else
		echo "MISSED  $1"
		missed=1
	fi
}

# run_scenes "ALL SCENES" [CHOSEN]...: calls scene_NAME for each, and exits 1 if a target was missed.
run_scenes() {
	local scene all=$1 chosen=${*:2}
	for scene in ${chosen:-$all}; do
		[[ " $all " == *" $scene "* ]] || fail "no scene '$scene'; there are: $all"
		rm -f netbench.db
		"scene_$scene"
	done
	exit $missed
}
