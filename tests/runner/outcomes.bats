#!/usr/bin/env bats
# Marks and phases, each status with its reason, setup and teardown, and output.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

# marking LINES [OPTION]...: a run that only marks.
marking() {
	netbench time "${@:2}" -- sh -c 'printf "$0" >$NETBENCH_MARKS' "$1"
}

@test "phases divide the run, and a repeated name accumulates" {
	netbench time --measure read -- "$PYTHON" -S -c 'import os, time
marks = open(os.environ["NETBENCH_MARKS"], "w", buffering=1)
now = time.monotonic_ns(); time.sleep(0.1)
for ms, name in (0, "read"), (10, "decode"), (30, "read"), (70, "exit"):
    print(f"@{now + ms * 10**6} phase {name}", file=marks)'
	assert_equal "$(sql 'SELECT phase FROM phases ORDER BY start_s' | xargs)" "start read decode exit"
	assert_equal "$(last 'status, measured, round(wall_s, 6)')" "ok|1|0.05"
	assert_equal "$(sql "SELECT round(wall_s, 6) FROM phases WHERE phase = 'decode'")" 0.02
	assert_equal "$(last 'round(sum(wall_s), 6)' phases)" "$(last 'round(total_s, 6)')"
}

@test "a phase is finished by the next mark or by exit code 0" {
	marking 'phase read\n' --measure read
	assert_equal "$(last measured)" 1
	run -1 netbench time --measure read -- sh -c 'echo phase read >$NETBENCH_MARKS; exit 3'
	assert_equal "$(last 'status, measured, wall_s IS NOT NULL')" "failed|0|1"
	run -1 netbench time --measure start -- sh -c 'echo phase exit >$NETBENCH_MARKS; exit 3'
	assert_equal "$(last 'status, measured')" "failed|1"
}

@test "a measured phase that never began is wrong, and has no figures" {
	run -1 marking 'phase raed\n' --measure read
	assert_equal "$(last 'status, measured, wall_s, user_s')" "wrong|0|NULL|NULL"
	assert_contains "$(last reason)" "start, raed"
}

@test "metrics, info and skip" {
	marking 'metric useful_bytes 4096\ninfo reader zarr 3.1\n'
	assert_equal "$(last 'name, value + 0.0' metrics)" "useful_bytes|4096.0"
	assert_equal "$(last 'name, value' info)" "reader|zarr 3.1"
	marking 'skip needs a GPU\n' --measure read
	assert_equal "$(last 'status, reason, measured')" "skipped|needs a GPU|0"
}

@test "a checksum is compared whatever its case" {
	one_case '"command": ["sh", "-c", "echo {mark} >$NETBENCH_MARKS"], "checksum": "00Ab",
		"params": {"mark": ["checksum 00aB", "checksum 00ac", "phase none"]}'
	run -1 netbench time suite.json
	assert_equal "$(sql 'SELECT status, checksum FROM results ORDER BY params' | xargs)" \
		"ok|00ab wrong|00ac wrong|NULL"
}

@test "exit codes are explained" {
	explains() {
		run -1 netbench time -- "${@:2}"
		assert_equal "$(last status)" failed
		assert_contains "$(last reason)" "$1"
	}
	printf '#!/no/such/shell\n' >orphaned
	printf 'echo\n' >bare
	chmod +x orphaned bare
	touch plain
	explains "exit code 127 (a command or a library was not found)" sh -c no-such-command
	explains "exit code 126 (a command was found, but could not be run)" sh -c ./plain
	explains "128+15: how a shell reports a command killed by SIGTERM" sh -c 'exit 143'
	explains "killed by SIGTERM" sh -c 'kill $$'
	explains "the interpreter that it names" ./orphaned
	explains "no #! line" ./bare
	printf '#!/bin/sh\r\ntrue\r\n' >orphaned
	explains "the #! line of ./orphaned ends in CR LF" ./orphaned
	explains "exit code 1: error: red" sh -c 'printf "\033[1;31merror:\033[0m red\n" >&2; exit 1'
	explains "exit code 1: KeyError: 'fatal'" "$PYTHON" -c 'class File:
    def __del__(self): raise OSError("ignored")
file = File(); {}["fatal"]'
	explains "exit code 1: KeyError: 'first'" "$PYTHON" -c 'import asyncio
async def fetch(key): {}[key]
async def main():
    async with asyncio.TaskGroup() as tasks:
        for key in "first", "second": tasks.create_task(fetch(key))
asyncio.run(main())'
	explains "exit code 2: no such bucket" sh -c 'printf "one\n  no such bucket\n\n" >&2; exit 2'
	explains "exit code 1: KeyError: 'chunk'" "$PYTHON" -c 'import atexit, sys
atexit.register(print, "Unclosed client session", file=sys.stderr); {}["chunk"]'
	assert_contains "$(last stderr_tail)" "Traceback (most recent call last):"
}

@test "a mark that is missing because it was malformed is quoted" {
	run -1 netbench time --measure read -- sh -c 'echo Phase read >"$NETBENCH_MARKS"'
	assert_contains "$(last reason)" "only these phases: start (ignored 1 invalid mark; the first was: Phase read)"
}

@test "a checksum needs no leading zeros" {
	one_case '"checksum": "00AB", "command": ["{netbench}", "mark", "checksum", "ab"]'
	netbench time suite.json
	assert_equal "$(last status)" ok
}

@test "a case that wants to trace is told of --no-backtrace" {
	run -1 netbench time -- gdb -nx -batch -ex run true
	assert_contains "$output" "pass --no-backtrace"
}

@test "setup and teardown surround each run, and a server from setup lasts until teardown" {
	one_case '"repeat": 2,
		"setup": ["sh", "-c", "ls {scratch} >>log; touch {scratch}/made; sleep 600 & echo $! >pids"],
		"command": ["sh", "-c", "kill -0 $(cat pids) && ls {scratch} >>log"],
		"teardown": ["sh", "-c", "kill -0 $(cat pids) && echo down >>log; echo noise"]'
	netbench time suite.json
	assert_equal "$(xargs <log)" "made down made down"
	assert_equal "$(last stdout_tail)" ""
	is_gone pids
}

@test "a failed setup fails the run, and a failed teardown only warns" {
	one_case '"setup": ["sh", "-c", "echo no disk >&2; exit 4"], "command": ["touch", "ran"]'
	run -1 netbench time suite.json
	assert_equal "$(last 'status, reason, wall_s')" "failed|setup failed: exit code 4: no disk|NULL"
	test ! -e ran
	one_case '"command": ["true"], "teardown": ["false"]'
	run -0 netbench time suite.json
	assert_contains "$output" "teardown failed: exit code 1"
}

@test "cold drops files from the page cache" {
	mkdir folder
	head -c 1M /dev/zero >folder/file
	[[ $(stat -f -c %T .) != tmpfs ]] || skip "tmpfs is all page cache"
	command -v fincore >/dev/null || skip "needs fincore"
	one_case "\"command\": [\"fincore\", \"-nbro\", \"RES\", \"folder/file\"], \"cold\": [\"$PWD/folder\"]"
	netbench time suite.json
	assert_equal "$(last stdout_tail)" 0
}

@test "a case gets no input, no descriptors of ours, a group of its own and default signals" {
	trap '' PIPE
	echo typed | netbench time -- sh -c 'cat; ls /proc/$$/fd; echo $(($(ps -o pgid= -p $$) - $$))
		exec grep -E "^Sig(Blk|Ign)" /proc/self/status'
	assert_equal "$(last stdout_tail | xargs)" "0 1 2 0 SigBlk: 0000000000000000 SigIgn: 0000000000000000"
}

@test "escape codes and secrets reach neither the terminal nor the database" {
	export SOME_TOKEN=sesame-sesame
	run -1 netbench time --show-output -- sh -c 'printf "\033[2Jout $SOME_TOKEN\n"
		printf "phase \033[2J\n" >$NETBENCH_MARKS; printf "\033]0;err $SOME_TOKEN" >&2; exit 1'
	assert_contains "$output" '\x1b[2Jout REDACTED'
	assert_contains "$output" '\x1b]0;err REDACTED'
	refute_contains "$output" $'\033'
	refute_contains "$output$(sql .dump)" sesame
}

@test "a case cannot reach netbench's terminal" {
	run script -qec "sh -c 'echo reached >/dev/tty'; netbench time -- sh -c ': >/dev/tty'" /dev/null
	assert_contains "$output" reached
	assert_contains "$(last reason)" "/dev/tty"
}
