# shellcheck shell=bash
# An ordinary user, `lab`, whom sudo lets run netbench and nothing else. The account and the rule
# exist only in a mount namespace around each command, so the machine stays as it was.
export LAB_UID=54321 LAB_GROUPS='54321 54322'

# From setup_file. LAB is a folder that the user can reach, which the build's may not be.
make_sudoer() {
	need_root
	as_root unshare --mount true || skip "cannot make a mount namespace here"
	LAB=$(mktemp -d /tmp/netbench-lab.XXXXXX)
	export LAB NETBENCH=$LAB/bin/netbench
	chmod 755 "$LAB"
	install -D -t "$LAB/bin" "$BUILD"/{netbench,netbench-read,netbench-serve,libnetbench-probe.so}
	mkdir "$LAB/root"
	printf '%s: files\n' passwd group hosts >"$LAB/nsswitch.conf" # No look-up leaves the machine.
	{ cat /etc/passwd; echo "lab:*:$LAB_UID:$LAB_UID::$LAB:/bin/sh"; } >"$LAB/passwd"
	{ cat /etc/group; printf 'lab:x:%d:\nlab-data:x:54322:lab\n' $LAB_UID; } >"$LAB/group"
	cat >"$LAB/sudoers" <<-SUDOERS
		Defaults env_reset, use_pty, !fqdn, !syslog, !pam_session, !pam_setcred, secure_path=/usr/sbin:/usr/bin:/sbin:/bin
		# These two stand for pam_env and pam_limits.
		Defaults env_file=$LAB/environment, rlimit_stack="8388608,infinity"
		lab ALL=(root) NOPASSWD: $NETBENCH
		lab ALL=(root) NOPASSWD:SETENV: $LAB/bin/with-variables
	SUDOERS
	echo SITE_PROXY=machine-wide >"$LAB/environment"
	ln "$NETBENCH" "$LAB/bin/with-variables"
	cat >"$LAB/enter" <<-SH
		for file in passwd group sudoers nsswitch.conf; do mount --bind $LAB/\$file /etc/\$file || exit; done
		exec setpriv --reuid lab --regid lab --init-groups env -i PATH=/usr/bin:/bin HOME="\$PWD" "\$@"
	SH
	chmod 644 "$LAB"/{passwd,group,sudoers,nsswitch.conf}
	as_root chown 0:0 "$LAB/sudoers"
}

remove_sudoer() {
	[[ -z ${LAB-} ]] || as_root rm -rf "$LAB"
}

# From setup: moves into an empty folder, which both the user and the test can write.
enter_lab_folder() {
	cd "$(mktemp -d "$LAB/home.XXXXXX")" && chmod 777 .
}

# At the top of a file: defines its four hooks. A later definition replaces one.
# shellcheck disable=SC2317 # bats calls them.
run_tests_as_sudoer() {
	setup_file() { make_sudoer; }
	teardown_file() { remove_sudoer; }
	setup() {
		common_setup
		enter_lab_folder
	}
	teardown() { common_teardown; }
}

# as_lab [NAME=VALUE]... COMMAND...
as_lab() {
	as_root unshare --mount sh "$LAB/enter" "$@"
}

# The same as on a cluster: no_new_privs disarms sudo, and Linux allows no user namespace in a chroot.
as_lab_without_rights() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	as_root unshare --mount sh -c 'mount --rbind / "$0/root" &&
		exec unshare --root "$0/root" --wd "$PWD" setpriv --no-new-privs sh "$0/enter" "$@"' "$LAB" "$@"
}
