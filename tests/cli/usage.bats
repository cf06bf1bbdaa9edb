#!/usr/bin/env bats
# Help, mistakes on the command line, and what reaches a terminal.
load ../common
setup() { common_setup; }
teardown() { common_teardown; }

# refuses STATUS TEXT ARGUMENT...: one line on stderr, nothing on stdout, and nothing stored.
refuses() {
	run --separate-stderr netbench "${@:3}"
	assert_equal "$status" "$1"
	assert_equal "$output" ""
	# shellcheck disable=SC2154 # run sets them.
	assert_equal "${#stderr_lines[@]}" 1
	# shellcheck disable=SC2154
	assert_contains "$stderr" "$2"
	[[ ! -e netbench.db ]]
}

commands() {
	netbench --help | awk '/^  [a-z]+  / { print $1 }'
}

@test "every command has help that fits the page, an example, and a man page with each option" {
	(($(commands | wc -l) >= 18))
	for command in $(commands); do
		netbench "$command" --help >help.txt
		grep -A 3 '^Example' help.txt | grep -q "netbench $command" || fail "$command has no example"
		assert_between "$(LC_ALL=C.UTF-8 wc -L <help.txt)" 20 100
		page=$ROOT/man/netbench-$command.1
		[[ -f $page ]] || fail "no $page"
		case $command in
		time) shared=$ROOT/man/netbench-track.1 ;;
		read | generate) shared=$ROOT/man/netbench-hdf5.1 ;;
		*) shared=/dev/null ;;
		esac
		cat "$page" "$shared" | tr -d "\\\\" >page.txt
		grep -o '^  \(-., \)\?--[a-z0-9-]*' help.txt | grep -o -- '--.*' | while read -r option; do
			key=${option#--} # generate documents each option as the key of a suite's data.
			grep -q -e "$option" -e "^\.B.* ${key//-/_}\b" page.txt || fail "$page lacks $option"
		done
	done
}

@test "a mistyped command, option, target or budget gets a suggestion" {
	refuses 2 "did you mean 'track'?" trak demo
	refuses 2 "did you mean '--repeat'?" time --repaet 3 -- true
	refuses 2 "did you mean 'demo'?" time deom
	refuses 2 "did you mean 'read'?" time demo/raed
	refuses 2 "did you mean 'concurrency'?" time demo --param concurency=2
	refuses 2 "did you mean 'requests'?" time --budget request=3 -- true
	refuses 2 "did you mean 'phase'?" mark phaze read
}

@test "bad values and missing things are refused before anything runs" {
	refuses 2 "nothing to run" time
	refuses 2 "command not found: no-such-program" time -- no-such-program
	touch script
	refuses 2 "not executable" time -- ./script
	refuses 2 "--repeat takes a whole number from 1, not '0'" time --repeat 0 -- true
	refuses 2 "--shard takes I/N" time --shard 0/3 -- true
	refuses 2 "could be mistaken for a run or batch id" time --label b3 -- true
	refuses 2 "more than 1,000,000 runs" time --repeat 1000001 -- true
	refuses 2 "cannot read missing.json" time missing.json
	refuses 2 "no results in netbench.db yet" show
}

@test "output that cannot be written is an error" {
	run -3 sh -c 'netbench list >/dev/full'
	assert_contains "$output" "cannot write the output"
}

@test "colour and the live line appear only on a terminal, and colour never with NO_COLOR" {
	export TERM=xterm
	script -qec 'netbench time --repeat 2 -- sleep 0.25' /dev/null >terminal.txt
	assert_contains "$(cat terminal.txt)" $'\033[32m2 ok'
	assert_contains "$(cat terminal.txt)" $'\rrun 2 of 2  0:0'
	refute_contains "$(NO_COLOR=1 script -qec 'netbench show' /dev/null)" $'\033'
	run -0 netbench time --repeat 2 -- true
	refute_contains "$output" $'\033'
	assert_contains "$output" "run 2 of 2: true: ok"
}

@test "escape codes in names, parameters and output are spelt out by every command" {
	evil=$'\033]0;owned\a'
	run -1 netbench time --name "$evil" --label "x$evil" --param "p=$evil" -- sh -c "echo '$evil' >&2; kill -SEGV \$\$"
	refute_contains "$output" $'\033'
	for command in show 'show 1' 'show --runs' 'show --json' 'show --pivot p' log crashes 'debug 1 --print'; do
		# shellcheck disable=SC2086 # The words of a command.
		run -0 netbench $command
		refute_contains "$output" $'\033'
	done
	refute_contains "$(netbench query 'SELECT * FROM results')" $'\033'
}

@test "the demo counts 64 requests a read, names the crash, and fits 100 columns" {
	need_root
	run -0 --separate-stderr as_root env COLUMNS=100 "$BUILD/netbench" track demo --repeat 1
	assert_between "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" 60 100
	assert_contains "$output" "SIGSEGV in phase exit"
	assert_contains "$output" "close_cached_files"
	assert_equal "$(sql 'SELECT case_name, status, measured, requests, body_bytes_down, requests_exact FROM results')" \
		"read|ok|1|64|16777216|1
read|ok|1|64|16777216|1
crash-at-exit|crashed|1|64|16777216|1"
	assert_equal "$(sql 'SELECT max_concurrency FROM results WHERE run_id = 1')" 1
}

@test "a near miss is told what to type instead" {
	hints() {
		run -2 netbench "${@:2}"
		assert_contains "$output" "$1"
	}
	# shellcheck disable=SC2016 # The mistake is a shell's variable in a suite.
	echo '{"cases": {"name": "a", "command": ["echo", "${HOME}"]}}' >mine.json
	hints "did you mean the file mine.json" time mine
	hints "{env:HOME}" time mine.json
	hints "wire_bytes_down" time --budget wire_bytes_dwn=1GB -- true
	hints "leave out the quotes" time -- "curl -s http://127.0.0.1/a"
	hints "options go after the command" --db a.db log
}
