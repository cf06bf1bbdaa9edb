#!/usr/bin/env bats
# Memory and CPU time of a tree, and netbench's own memory under a flood.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
load runner

MIB='peak_rss_bytes / 1048576.0'

@test "four children holding 100 MiB each read 400, and a tiny case after them reads tiny" {
	need_root
	prepare_without_root
	echo "{\"cases\": [{\"name\": \"big\", \"command\": [\"$MISBEHAVE\", \"hold_in_children\", \"100\"]},
		{\"name\": \"tiny\", \"command\": [\"true\"]}]}" >suite.json
	for netbench in without_root with_root; do
		rm -f netbench.db
		$netbench time suite.json
		assert_between "$(sql "SELECT $MIB FROM results WHERE case_name = 'big'")" 360 440
		assert_between "$(sql "SELECT $MIB FROM results WHERE case_name = 'tiny'")" 0.1 5
	done
}

@test "pages shared by fork count once" {
	netbench time -- "$MISBEHAVE" share_with_children 100
	assert_between "$(last "$MIB")" 100 110
}

@test "one process's peak is exact, however brief" {
	netbench time -- "$MISBEHAVE" spike 30
	assert_between "$(last "$MIB")" 30 34
}

@test "the page cache that reads fill does not count" {
	truncate -s 256M file
	netbench time -- dd if=file of=/dev/null bs=64K
	assert_between "$(last "$MIB")" 0.1 10
}

@test "the memory limit gives oom with the peak, and a bare SIGKILL does not" {
	run -1 netbench time --memory-limit 40MiB -- sh -c '"$0" grow 1000; true' "$MISBEHAVE"
	assert_equal "$(last 'status, measured')" "oom|0"
	assert_between "$(last "$MIB")" 40 500
	assert_contains "$(last reason)" "over the limit of 41.9 MB"
	run -1 netbench time --memory-limit 10MiB -- "$MISBEHAVE" spike 12
	assert_equal "$(last status)" oom
	run -1 netbench time --memory-limit 40MiB -- sh -c 'kill -KILL $$'
	assert_equal "$(last 'status, signal')" "failed|SIGKILL"
}

@test "CPU time covers children and orphans, phase by phase, with and without root" {
	need_root
	prepare_without_root
	local script='"$0" spin 100; echo phase busy >$NETBENCH_MARKS; sleep 0.1
		"$0" spin 150; ("$0" spin 150 &) | cat; echo phase idle >$NETBENCH_MARKS; sleep 0.2'
	for netbench in without_root with_root; do
		rm -f netbench.db
		$netbench time -- sh -c "$script" "$MISBEHAVE"
		assert_between "$(last 'user_s + system_s')" 0.4 0.5
		assert_between "$(sql "SELECT user_s + system_s FROM phases WHERE phase = 'busy'")" 0.24 0.38
		assert_between "$(sql "SELECT user_s + system_s FROM phases WHERE phase = 'idle'")" 0 0.07
	done
}

# bats test_tags=unsanitized
@test "a flood of output and of junk marks neither blocks nor grows netbench" {
	netbench time -- sh -c 'head -c 512M /dev/zero; head -c 20M /dev/urandom >$NETBENCH_MARKS
		printf "\nphase after\n" >$NETBENCH_MARKS
		printf "\n\033[2Jend\n"; grep VmHWM /proc/$(($(ps -o ppid= -p $PPID)))/status >&2'
	assert_between "$(last stderr_tail | awk 'NF { print $2 / 1024 }')" 1 40
	assert_between "$(last 'length(CAST(stdout_tail AS BLOB))')" 8 16384
	assert_contains "$(last phase phases)" after
	assert_equal "$(last name info)" netbench.ignored_marks
}
