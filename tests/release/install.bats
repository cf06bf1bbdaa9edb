#!/usr/bin/env bats
# What `make install` leaves, and the files that every release must still open.
load ../common
setup() { common_setup; }
teardown() { common_teardown; }

# bats test_tags=unsanitized
@test "an installed tree works wherever it is moved, and uninstall leaves no file" {
	make -s -C "$BUILD" install DESTDIR="$PWD/destdir" prefix=/opt/nb
	cp -a destdir/opt/nb moved
	run -0 moved/bin/netbench time demo --repeat 1 --param concurrency=16
	assert_contains "$output" "close_cached_files"
	assert_contains "$(sql 'SELECT command FROM results')" "$PWD/moved/libexec/netbench/netbench-faulty"
	moved/bin/netbench time -- "$PYTHON" -c 'import netbench, netbench_readers; print(netbench.__file__)'
	assert_contains "$(sql 'SELECT stdout_tail FROM results WHERE batch_id = 2')" "$PWD/moved/share/netbench/python/"
	ls moved/libexec/netbench/libnetbench-probe.so moved/share/man/man{1/netbench-track.1,5/netbench-suite.5} \
		moved/share/{bash-completion/completions/netbench,zsh/site-functions/_netbench,doc/netbench/docs/suites.md}

	make -s -C "$BUILD" uninstall DESTDIR="$PWD/destdir" prefix=/opt/nb
	assert_equal "$(find destdir ! -type d -o -name netbench)" ""
}

# bats test_tags=unsanitized
@test "configure says what a build leaves out, even when it is quiet" {
	mkdir tree
	cp -r "$ROOT"/{configure,Makefile.in,config.h.in,autotools} tree
	install -D "$ROOT/src/cli/main.c" tree/src/cli/main.c
	run -0 sh -c 'cd tree && ./configure --quiet --disable-dependency-tracking --without-bpf'
	assert_contains "$output" "leaves out:"$'\n'"  picking out a case's packets by process, which needs libbpf >= 0.5"
}

complete_in_bash() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	bash -c '. "$ROOT/completions/netbench"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_netbench netbench "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"' bash netbench "$@"
}

complete_in_zsh() {
	HOME=$PWD timeout 20 zsh -f "$BATS_TEST_DIRNAME/complete.zsh" "$1"
	xargs <line
}

@test "bash, fish and zsh complete commands, options, choices and cases" {
	assert_equal "$(complete_in_bash tr)" "track"
	assert_equal "$(complete_in_bash track --save)" "--save-pcap --save-keys"
	assert_equal "$(complete_in_bash debug --with v)" "valgrind"
	assert_equal "$(complete_in_bash time --dry-run demo/c)" "demo/crash-at-exit"
	assert_equal "$(complete_in_bash time -- dem)" ""
	for pair in 'netbench tra=track' 'netbench track --dry=--dry-run' 'netbench time demo/cr=demo/crash-at-exit' \
		'netbench debug 1 --with va=valgrind' 'netbench --vers=--version'; do
		assert_equal "$(HOME=$PWD fish -N -c "source $ROOT/completions/netbench.fish; complete -C '${pair%=*}'" | head -n 1 | cut -f 1)" "${pair#*=}"
		assert_equal "$(complete_in_zsh "${pair%=*}" | awk '{ print $NF }')" "${pair#*=}"
	done
}

# open_fixture FORMAT VIEWS: copies it, and writes what its views hold to before.txt.
open_fixture() {
	cp "$BATS_TEST_DIRNAME/format-$1.db" netbench.db
	chmod u+w netbench.db
	views=$(sql "SELECT v.name, group_concat('\"' || c.name || '\"') FROM sqlite_schema v, pragma_table_info(v.name) c
		WHERE v.type = 'view' GROUP BY v.name")
	assert_equal "$(wc -l <<<"$views")" "$2"
	dump >before.txt
}

dump() {
	while IFS='|' read -r view columns; do
		(($(sql "SELECT count(*) FROM $view") > 0)) || fail "the fixture has no $view" || return
		sql "SELECT $columns FROM $view"
	done <<<"$views"
}

@test "a database of format 2 opens whole" {
	open_fixture 2 16
	for run in $(sql 'SELECT run_id FROM results'); do
		netbench show "$run" --all >>shown.txt
	done
	assert_contains "$(cat shown.txt)" 'urllib.request.urlopen(request).read()'
	netbench report packets probe -o page.html
	cmp netbench.db "$BATS_TEST_DIRNAME/format-2.db"

	netbench import netbench.db --db imported.db
	NETBENCH_DB=imported.db dump | cmp before.txt -
	batches=$(sql 'SELECT max(batch_id) FROM batches')
	netbench time -- true
	sql "PRAGMA foreign_keys = ON; DELETE FROM run WHERE batch_id > $batches; DELETE FROM batch WHERE batch_id > $batches"
	dump | cmp before.txt -
}

@test "a database of format 1 opens whole" {
	open_fixture 1 11
	assert_equal "$(sql 'SELECT DISTINCT status FROM results ORDER BY 1' | xargs)" "crashed failed interrupted ok oom skipped timeout wrong"
	for run in $(sql 'SELECT run_id FROM results'); do
		netbench show "$run" --all >/dev/null
	done
	netbench log
	netbench crashes
	netbench report b1 -o page.html
	dump >after.txt
	cmp before.txt after.txt
	assert_equal "$(netbench query --format csv 'SELECT count(*), sum(file_reads) FROM files NATURAL JOIN results' | tail -n 1)" "0,"
	cmp netbench.db "$BATS_TEST_DIRNAME/format-1.db"

	netbench import netbench.db --db imported.db
	NETBENCH_DB=imported.db dump | cmp before.txt -
	batches=$(sql 'SELECT max(batch_id) FROM batches')
	netbench time -- true
	assert_equal "$(sql 'PRAGMA user_version')" 2
	sql "PRAGMA foreign_keys = ON; DELETE FROM run WHERE batch_id > $batches; DELETE FROM batch WHERE batch_id > $batches"
	dump | cmp before.txt -
}

@test "a database of format 1 is read in a read-only folder, and not upgraded under its writer" {
	mkdir kept
	cp "$BATS_TEST_DIRNAME/format-1.db" kept/old.db
	chmod u+w kept/old.db
	run -3 "$PYTHON" -c 'import fcntl, subprocess, sys
file = open("kept/old.db", "r+")
fcntl.lockf(file, fcntl.LOCK_EX, 1, (1 << 40) + 1)  # As the netbench that is writing b1 does.
sys.exit(subprocess.call("netbench time --db kept/old.db -- true".split()))'
	assert_contains "$output" "an older netbench is still writing"
	cmp kept/old.db "$BATS_TEST_DIRNAME/format-1.db"

	need_root
	as_root unshare --mount true || skip "cannot make a mount namespace"
	# shellcheck disable=SC2016 # The inner shell expands it.
	run -0 as_root unshare --mount sh -c 'mount --bind -o ro kept kept && "$0" show --db kept/old.db b1 --json' "$BUILD/netbench"
	assert_equal "$(jq length <<<"$output")" "$(NETBENCH_DB=kept/old.db sql 'SELECT count(*) FROM results WHERE batch_id = 1')"
}

@test "every link between the documents leads to a file" {
	cd "$ROOT"
	grep -o '](\([^):#]\+\)[)#]' README.md CONTRIBUTING.md docs/*.md | while IFS=: read -r page link; do
		link=${link#](}
		[[ -e $(dirname "$page")/${link%?} ]] || fail "$page links to ${link%?}"
	done
}
