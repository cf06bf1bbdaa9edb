# However netbench ends, its cases and cgroups end with it.
load ../common
load live
load sudoer

run_tests_as_sudoer

teardown() {
	[[ -z ${KEEPER-} ]] || is_gone "$KEEPER" || as_root kill -KILL "$KEEPER"
	common_teardown
}

parent_of() {
	awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"
}

is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# Starts a case with a daemon that ignores SIGTERM, untraced so that only the cgroup holds it. Sets
# DAEMON, WORKER, KEEPER, SUDO and CGROUP; the exit status arrives in the file `status`.
start_case() {
	cat >case.sh <<-'SH'
		setsid sh -c 'trap "" TERM; echo $$ >daemon; exec sleep 60' &
		exec sleep 60
	SH
	run_and_note_status() {
		local status=0
		as_lab setsid -w sudo -n "$NETBENCH" track --no-backtrace -- sh case.sh >/dev/null 2>&1 ||
			status=$?
		echo $status >status
	}
	background run_and_note_status
	wait_until test -s daemon
	DAEMON=$(<daemon) KEEPER=$(<daemon)
	until [[ $(ps -o euid= -p "$KEEPER") -eq 0 ]]; do
		WORKER=$KEEPER KEEPER=$(parent_of "$KEEPER")
	done
	SUDO=$(parent_of "$KEEPER")
	CGROUP=$(findmnt -n -f -t cgroup2 -o TARGET)$(sed -n 's,^0::\(.*\)/runs/.*,\1,p' "/proc/$DAEMON/cgroup")
	[[ -d $CGROUP/runs ]]
}

assert_all_ends() {
	wait_until is_gone "$DAEMON"
	wait_until is_gone "$WORKER"
	wait_until is_gone "$KEEPER"
	wait_until test ! -e "$CGROUP"
}

@test "after kill -9 of sudo" {
	start_case
	assert_equal "$(<"/proc/$SUDO/comm")" sudo
	as_root kill -KILL "$SUDO"
	assert_all_ends
}

@test "after kill -9 of the keeper" {
	start_case
	as_root kill -KILL "$KEEPER"
	assert_all_ends
}

@test "after kill -9 of the worker, whose death is passed on" {
	start_case
	as_root kill -KILL "$WORKER"
	assert_all_ends
	wait_until test -s status
	assert_equal "$(<status)" 137
}

@test "after kill -9 of the whole process group" {
	start_case
	as_root kill -KILL -- "-$(ps -o pgid= -p "$KEEPER" | xargs)"
	assert_all_ends
}

@test "SIGINT reaches the worker, which stores the run" {
	start_case
	as_root kill -KILL "$DAEMON"
	as_root kill -INT "$KEEPER"
	wait_until test -s status
	assert_equal "$(<status)" 130
	assert_equal "$(last status)" interrupted
	assert_all_ends
}

@test "the next start removes a dead netbench's cgroup, and spares a living one's" {
	start_case
	as_lab sudo -n "$NETBENCH" time --db other.db -- true
	run ! is_gone "$DAEMON"

	sweeper=$(pgrep -P "$KEEPER" -x netbench-sweep)
	as_root kill -KILL "$sweeper" "$KEEPER"
	wait_until is_gone "$KEEPER"
	wait_until is_gone "$sweeper"
	as_lab sudo -n "$NETBENCH" time --db other.db -- true
	assert_all_ends
}

# Writes case.sh, which moves to the folder of its own cgroup, and then runs standard input.
write_cgroup_case() {
	cat >case.sh <<-'SH'
		work=$PWD
		cd "$(findmnt -n -f -t cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)" || exit
	SH
	cat >>case.sh
}

@test "cgroups that a case nests as deeply as it can are removed too" {
	write_cgroup_case <<-'SH'
		echo "${PWD%/runs/*}"
		for _ in $(seq 40); do mkdir d && cd d || break; done
		[ "${PWD##*/}" = d ]
	SH
	as_lab sudo -n "$NETBENCH" time -- sh case.sh
	assert_contains "$(last stdout_tail)" /netbench-
	[[ ! -e $(last stdout_tail) ]]
}

@test "started outside the root of its cgroup namespace, it still picks packets by process" {
	write_cgroup_case <<-'SH'
		mkdir inner && echo $$ >inner/cgroup.procs
		exec unshare --cgroup sh -c 'echo $$ >cgroup.procs || exit 0
			cd "$1" && exec "$2" track --db inner.db -- true' sh "$work" "$1"
	SH
	as_root env -u SUDO_UID "$NETBENCH" time --no-backtrace -- sh case.sh "$NETBENCH"
	[[ -e inner.db ]] || skip "nsdelegate keeps a process inside its namespace"
	assert_equal "$(as_root sqlite3 inner.db 'SELECT attribution FROM results')" process
}
