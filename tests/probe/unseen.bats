# What the probe cannot see is named, and never passes for an exact 0.
load ../common
load probe

setup() {
	setup_with_data
}

teardown() {
	common_teardown
}

assert_unseen() {
	assert_contains "$(remark)" "$1"
	assert_equal "$(of_run 'status, files_exact, file_reads IS NOT 0')" 'ok|0|1'
}

# build NAME [OPTION]...: from the source on standard input.
build() {
	cc -x c - -o "$@"
}

@test "ordinary programs leave nothing unseen" {
	probe -- sh -c 'cat data | gzip | wc -c; ls -l; env true'
	assert_equal "$(remark)$(of_run 'files_exact, requests_exact, requests')" '1|1|0'
	probe -- "$PYTHON" -c 'import ctypes.util, ssl; ctypes.util.find_library("m")'
	assert_equal "$(remark)$(of_run 'files_exact, requests_exact, requests')" '1|1|0'
}

@test "a static program is named, as the command and as a child" {
	build lonely -static <<<'int main(void) { return 0; }'
	run -0 probe -- ./lonely
	assert_contains "$output" 'linked statically'
	assert_unseen 'lonely, which is linked statically'
	assert_contains "$(remark)" 'sudo netbench track'
	assert_equal "$(of_run 'requests_exact IS 1, file_reads')" '0|NULL'
	probe -- sh -c 'head -c 5 data; ./lonely; true'
	assert_unseen 'lonely, which is linked statically'
	assert_equal "$(of_run file_bytes_read)" 5
}

@test "a program that changes its user or group is named" {
	need_root
	build privileged <<<'int main(void) { return 0; }'
	as_root chgrp 65534 privileged
	as_root chmod g+s privileged
	probe --no-backtrace -- ./privileged
	[[ $(findmnt -n -o OPTIONS -T .) != *nosuid* ]] || skip "this file system ignores setgid"
	assert_unseen 'privileged, which is setuid'
}

@test "a program with a cleared environment is named" {
	probe -- env -i "$(type -P head)" -c 5 data
	assert_unseen 'head, which was started without the variables LD_PRELOAD and NETBENCH_PROBE'
	probe -- "$PYTHON" -I -S -c 'import subprocess; subprocess.run(["/bin/cat", "data"], env={})'
	assert_unseen 'cat, which was started without'
}

@test "a mapped data file is named, and the requests stay exact" {
	probe -- "$PYTHON" -c 'import numpy; numpy.memmap("data", mode="r").sum()'
	assert_unseen 'mapped data into memory'
	assert_equal "$(of_last files 'path, mapped' "kind = 'data'") $(of_run requests_exact)" 'data|1 1'
}

@test "io_uring is named" {
	build ring -luring <<-'C'
		#include <liburing.h>
		int main(void) { return io_uring_queue_init(1, &(struct io_uring){ 0 }, 0) < 0; }
	C
	./ring || skip "this kernel refuses io_uring"
	probe -- ./ring
	assert_unseen io_uring
}

@test "asynchronous I/O is named" {
	probe -- "$SUBJECT" asynchronous
	assert_unseen AIO
}

@test "reads that pass by every wrapper show in the kernel's own count" {
	probe -- "$SUBJECT" behind_our_back
	assert_unseen 'in ways that the probe cannot see'
	assert_contains "$(remark)" 'read 4.0'
}

@test "a program that writes over the shared memory harms neither itself nor netbench" {
	probe -- "$SUBJECT" scribble
	assert_unseen "overwrote the probe's memory"
}
