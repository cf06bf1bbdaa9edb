# The preloaded key logger, by itself.
load ../common
load ../nginx
load live

setup_file() {
	mkdir "$BATS_FILE_TMPDIR/www"
	start_nginx "$BATS_FILE_TMPDIR/www"
	trust_nginx
}

teardown_file() {
	stop_background "$BATS_FILE_TMPDIR"
}

setup() {
	common_setup
}

with_shim() {
	LD_PRELOAD=$BUILD/libnetbench-probe.so SSLKEYLOGFILE=${KEYS-keys} "$@"
}

connect() {
	with_shim openssl s_client -quiet -no_ign_eof -connect "${NGINX_HTTPS#*//}" "$@" </dev/null
}

@test "a C program's keys are logged privately, and its own callback still gets them" {
	connect -keylogfile own
	assert_equal "$(<keys)" "$(grep -v '^#' own)"
	assert_equal "$(wc -l <keys) $(stat -c %a keys)" '5 600'
	connect -tls1_2
	assert_contains "$(tail -n 1 keys)" CLIENT_RANDOM
}

@test "so are those of a libssl loaded with local scope" {
	OWN_KEYLOG=own with_shim "$PYTHON" "$HERE/fetch.py" own_context "$NGINX_HTTPS"
	assert_equal "$(<keys)" "$(grep -v '^#' own)"
	assert_equal "$(wc -l <keys)" 5
}

@test "each of two copies of libssl keeps its own contexts" {
	cp "$(pkg-config --variable=libdir libssl)/libssl.so" copy.so
	with_shim "$PYTHON" -I -S - <<-'PY'
		import ctypes
		shim = ctypes.CDLL(None)
		shim.SSL_CTX_new.restype = shim.SSL_new.restype = ctypes.c_void_p
		for library in ctypes.CDLL("libssl.so.3"), ctypes.CDLL("./copy.so"):
		    library.TLS_method.restype = library.SSL_CTX_get_keylog_callback.restype = ctypes.c_void_p
		    context = ctypes.c_void_p(shim.SSL_CTX_new(ctypes.c_void_p(library.TLS_method())))
		    library.SSL_CTX_set_keylog_callback(context, None)
		    assert shim.SSL_new(context) and library.SSL_CTX_get_keylog_callback(context)
	PY
}

@test "it is harmless without libssl, without a log, and with one that cannot be written" {
	run -0 with_shim sh -c 'echo fine'
	assert_equal "$output" fine
	KEYS='' connect
	KEYS=no/such/folder connect
	assert_equal "$(ls)" ''
	run -0 ldd "$BUILD/libnetbench-probe.so"
	refute_contains "$output" ssl
}
