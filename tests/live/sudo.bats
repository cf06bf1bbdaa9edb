# Under sudo, everything but the capture itself happens as the user who typed it.
# shellcheck disable=SC2016 # The cases' shells expand these.
load ../common
load live
load sudoer

run_tests_as_sudoer

# A folder that only root can enter, with a secret, a program and a suite in it.
make_vault() {
	mkdir vault
	echo hunter2 >vault/secret
	printf '#!/bin/sh\ntouch ran-from-vault\n' >vault/program
	echo '{"cases": [{"name": "hunter2", "command": ["true"]}]}' >vault/suite.json
	netbench time --db vault/private.db --name hunter2 -- true
	chmod -R u=rwx,g=rwx,o= vault
	as_root chown -R 0:0 vault
	VAULT_BEFORE=$(list_vault)
}

list_vault() {
	as_root find vault -printf '%p %s %m %u %T@\n'
}

# Runs a command of netbench's through sudo. It must fail, and give nothing away.
denied() {
	run as_lab timeout 20 sudo -n "$NETBENCH" "$@"
	((status >= 1 && status <= 3)) || fail "status $status from $*: $output"
	refute_contains "$output" hunter2
	refute_contains "$output" 'password is required'
}

assert_vault_untouched() {
	assert_equal "$(list_vault)" "$VAULT_BEFORE"
	assert_equal "$(find . -mindepth 1 -path ./vault -prune -o -user 0 ! -name '*.json' ! -type l -print)" ''
	[[ ! -e ran-from-vault ]]
}

@test "the case has the user's ids, groups, PATH, variables and umask, and the database is theirs" {
	mkdir tools
	printf '#!/bin/sh\nid -u; id -G; umask; echo "$HOME|$LD_LIBRARY_PATH|$TWO_LINES|${SUDO_UID-none}"' >tools/mine
	chmod -R 755 tools
	for command in track time; do
		as_lab PATH="$PWD/tools:/usr/bin:/bin" LD_LIBRARY_PATH=/opt/lib TWO_LINES=$'a\nb' \
			sh -c 'umask 002; sudo -n "$@"; exit' sh "$NETBENCH" $command -- mine
		assert_equal "$(last stdout_tail)" "$LAB_UID"$'\n'"$LAB_GROUPS"$'\n0002\n'"$PWD|/opt/lib|a"$'\nb|none'
	done
	assert_equal "$(stat -c %u:%g netbench.db)" "$LAB_UID:$LAB_UID"
	assert_equal "$(sql 'SELECT attribution FROM results ORDER BY run_id')" $'process\nNULL'
}

@test "--resume finds the batch's options in the database that the user's own environment names" {
	as_lab NETBENCH_DB=mine.db sudo -n "$NETBENCH" track --headers-only --link-mbit 7 -- true
	as_lab sqlite3 mine.db 'PRAGMA foreign_keys = ON; DELETE FROM run; UPDATE batch SET finished_at = NULL'
	as_lab NETBENCH_DB=mine.db sudo -n "$NETBENCH" track --resume
	assert_equal "$(as_lab sqlite3 mine.db 'SELECT link_mbit FROM results')" 7.0
	assert_equal "$(find . -mindepth 1 -user 0)" ''
}

@test "a variable given on sudo's command line wins" {
	as_lab A=1 B=1 sudo -n B=2 "$LAB/bin/with-variables" track -- sh -c 'echo $A$B'
	assert_equal "$(last stdout_tail)" 12
}

@test "the user's variables and stack limit win over those that sudo sets for the machine" {
	as_lab SITE_PROXY=mine sh -c 'ulimit -s 65536; sudo -n "$@"; exit' sh \
		"$NETBENCH" track -- sh -c 'echo $SITE_PROXY $(ulimit -s)'
	assert_equal "$(last stdout_tail)" 'mine 65536'
}

@test "sudo is known by the names that it has beside another implementation" {
	for name in sudo.ws sudo-rs; do
		ln -s "$(command -v sudo)" $name
		as_lab MINE=$name ./$name -n "$NETBENCH" time -- sh -c 'echo $MINE'
		assert_equal "$(last stdout_tail)" $name
	done
}

@test "the case inherits no capability, priority or descriptor, and cannot reach into the worker" {
	cat >case.sh <<-'SH'
		grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | cut -f 2 | sort -u
		ps -o cls=,ni= -p $$ | xargs
		ls -l /proc/$$/fd | grep -c -E 'socket|bpf|cgroup|eventfd'
		tree=$(sed -n 's,^0::\(.*\)/runs/.*,\1,p' /proc/self/cgroup)
		for pid in $(pgrep -x -u lab netbench); do
			grep -qsx "0::$tree/worker" /proc/$pid/cgroup || continue
			grep -qs capture /proc/$pid/task/*/comm || continue
			grep -h CapPrm /proc/$pid/task/*/status | cut -f 2 | sort -u
			ls /proc/$pid/fd >/dev/null 2>&1 || echo shut out
		done
	SH
	as_lab sudo -n "$NETBENCH" track -- sh case.sh
	assert_equal "$(last stdout_tail)" "0000000000000000"$'\n'"TS $(nice)"$'\n0\n0000000000000000\nshut out'
}

@test "no option reads, writes or runs anything as root" {
	make_vault
	ln -s vault/secret link
	denied track -- cat vault/secret
	denied track -- vault/program
	denied time -- vault/program
	denied track vault/suite.json
	denied list vault/suite.json
	denied track --db vault/new.db -- true
	denied track --db link -- true
	denied track --keylog vault/secret -- true
	denied track --save-pcap vault/new.pcapng -- true
	denied track --save-pcap link -- true
	denied track --resume --db vault/private.db
	denied show --db vault/private.db
	denied query --db vault/private.db 'SELECT case_name FROM results'
	denied query "ATTACH 'vault/private.db' AS other"
	denied import vault/private.db
	denied analyze vault/secret
	denied report -o vault/new.html
	denied serve vault
	assert_vault_untouched
}

@test "no suite reads, writes or runs anything as root" {
	make_vault
	cat >suite.json <<-'JSON'
		{"cases": [{"name": "all", "command": ["sh", "-c", "id -u >>uids; cat vault/secret"],
			    "setup": ["sh", "-c", "id -u >>uids"], "teardown": ["sh", "-c", "id -u >>uids"],
			    "env": {"SUDO_UID": "0", "SSLKEYLOGFILE": "vault/keys"}}]}
	JSON
	denied track suite.json
	assert_equal "$(xargs <uids)" "$LAB_UID $LAB_UID $LAB_UID"
	cat >served.json <<-'JSON'
		{"origin": {"root": "{here}/vault"},
		 "cases": [{"name": "get", "command": ["curl", "-sf", "{origin}/secret"]}]}
	JSON
	denied track --show-output served.json
	rm suite.json
	assert_vault_untouched
}

@test "no variable reads, writes or runs anything as root" {
	make_vault
	as_lab SUDO_UID=0 SUDO_GID=0 sudo -n "$NETBENCH" track -- id -u
	assert_equal "$(last stdout_tail)" "$LAB_UID"
	run -1 as_lab sudo -n SUDO_UID=0 "$NETBENCH" track -- true
	assert_contains "$output" 'not allowed to set'

	echo '{"data": {"d": {"format": "bytes", "size": 1}}, "cases": [{"name": "py", "command": ["{python}"]}]}' >py.json
	for variable in NETBENCH_DB=vault/new.db NETBENCH_PATH=vault NETBENCH_PYTHON=vault/program \
		TMPDIR=vault XDG_CACHE_HOME=vault HOME=vault SSLKEYLOGFILE=vault/keys; do
		run as_lab "${variable/=/=$PWD/}" sudo -n "$NETBENCH" track py.json
		refute_contains "$output" hunter2
	done
	run as_lab NETBENCH_PATH="$PWD/vault" sudo -n "$NETBENCH" list
	refute_contains "$output" hunter2
	assert_vault_untouched
}

@test "a shortage that the user arranges does not open the way to other people's packets" {
	local refusals=0
	for descriptors in 14 16 18 20 22; do
		run as_lab prlimit --nofile=$descriptors sudo -n "$NETBENCH" track --filter 'host 127.0.0.9' -- true
		[[ $output != *"cannot pick out the case's packets"* ]] || refusals=$((refusals + 1))
	done
	((refusals > 0))
	[[ ! -e netbench.db ]] || assert_equal "$(sql "SELECT count(*) FROM results WHERE attribution = 'filter'")" 0
}

@test "a shortage of descriptors is named, and is never blamed on the kernel" {
	echo '{"origin": {"root": "{here}"}, "cases": [{"name": "none", "command": ["true"]}]}' >suite.json
	for descriptors in 10 12 14 16 18 20 22 24; do
		run as_lab prlimit --nofile=$descriptors sudo -n "$NETBENCH" track suite.json
		echo "$output" >>said
		run as_lab prlimit --nofile=$descriptors sudo -n "$NETBENCH" track -- true
		echo "$output" >>said
		run as_root prlimit --nofile=$descriptors env -u SUDO_UID "$NETBENCH" track --db root.db -- true
		echo "$output" >>said
	done
	assert_contains "$(<said)" 'too few file descriptors are left; raise the limit with ulimit -n'
	refute_contains "$(<said)" 'kernel refuses'
	[[ ! -e netbench.db ]] || assert_equal "$(sql "SELECT count(*) FROM results WHERE attribution != 'process'")" 0
}

@test "a socket in the user's own network namespace cannot claim a stranger's flow" {
	as_lab unshare --user --map-root-user --net true || skip "users cannot make namespaces here"
	port=$(free_port)
	cat >claim.py <<-PY
		import os, socket, time
		claim = socket.socket(type=socket.SOCK_DGRAM)
		claim.bind(("127.0.0.9", $port))
		claim.sendto(b"mine", ("127.0.0.9", $port))
		open("claimed", "w").close()
		while not os.path.exists("sent"):
		    time.sleep(0.01)
	PY
	stranger() {
		wait_until test -e claimed
		"$PYTHON" -I -S "$HERE/sockets.py" send_datagram 127.0.0.9 "$port" 10 "$port"
		touch sent
	}
	background stranger
	as_lab sudo -n "$NETBENCH" track --timeout 20 -- unshare --user --map-root-user --net \
		sh -c "/sbin/ip link set lo up; $PYTHON claim.py"
	assert_equal "$(last 'packets_down, packets_up')" '0|0'
}
