#include "capture/http/exchange.h"
#include "capture/parse/bounds.h"
#include "tests/capture/wire.h"

#define GET(path) "GET " path " HTTP/1.1\r\nHost: h\r\n\r\n"
#define OK2 "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define SAYS(side, text)                     \
	{                                    \
		side, text, sizeof(text) - 1 \
	}
#define C(text) SAYS(CLIENT, text)
#define S(text) SAYS(SERVER, text)

/* HTTP/2 frames, all shorter than 256 bytes. HPACK: 82 is GET, 84 "/", 88 200, be the host. */
#define PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
#define FRAME(length, type, flags, id) "\0\0" length type flags "\0\0\0" id
#define FIRST_GET PREFACE FRAME("\5", "\1", "\5", "\1") "\x82\x84\x41\1h"
#define NEXT_GET(id) FRAME("\3", "\1", "\5", id) "\x82\x84\xbe"
#define HEAD_200(id) FRAME("\1", "\1", "\4", id) "\x88"
#define DATA(flags, id) FRAME("\3", "\0", flags, id) "xyz"

static const struct script {
	const char *name;
	struct {
		enum side side;
		const char *bytes;
		size_t length;
	} turns[6];
	const char *ledger, *reason;
	uint8_t server_ends_with;
} scripts[] = {
	{ "pipelining, with answers that have no body",
	  { C("HEAD /a HTTP/1.1\r\nHost: h\r\n\r\n" GET("/b") GET("/c") GET("/d")),
	    S("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.1 204 No\r\n\r\n"
	      "HTTP/1.1 304 No\r\nTransfer-Encoding: chunked\r\n\r\n" OK2) },
	  "HEAD http://h/a 200 0\nGET http://h/b 204 0\nGET http://h/c 304 0\n"
	  "GET http://h/d 200 2\n" },
	{ "chunks with extensions and trailers, both ways, after interim responses",
	  { C("PUT /a HTTP/1.1\r\nhost:h\r\nTransfer-Encoding: gzip, Chunked\r\n\r\n"),
	    S("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: x\r\n\r\n"),
	    C("A;x=1\r\n0123456789\r\n0\r\n\r\n" GET("/b")),
	    S("HTTP/1.1 201 OK\r\nContent-Length: 99\r\nTransfer-Encoding: chunked\r\n\r\n"
	      "1\r\nx\r\n2\r\n\r\n\r\n0\r\nSum: 1\r\n\r\n" OK2) },
	  "PUT http://h/a 201 3 +10\nGET http://h/b 200 2\n" },
	{ "a body that the close ends, bare newlines and no host",
	  { C("GET /a HTTP/1.0\n\n"), S("HTTP/1.0 200\n\nbody") },
	  "GET http://10.0.0.2:80/a 200 4\n",
	  .server_ends_with = TCP_FIN },
	{ "a transfer coding that is not chunked overrides the length",
	  { C(GET("/a")),
	    S("HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\nbody") },
	  "GET http://h/a 200 4\n",
	  .server_ends_with = TCP_FIN },
	{ "a reset does not end a body",
	  { C(GET("/a")), S("HTTP/1.0 200 OK\r\n\r\nbody") },
	  "GET http://h/a 200 4 cut\n",
	  .server_ends_with = TCP_RST },
	{ "an abandoned body, and an unanswered request",
	  { C(GET("/a") GET("/b")), S("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nabc") },
	  "GET http://h/a 200 3 cut\nGET http://h/b - 0 cut\n" },
	{ "an answer before the upload ends, and one to no request",
	  { C("PUT /a HTTP/1.1\r\nHost: h\r\nContent-Length: 4\r\n\r\nab"), S(OK2), C("cd"),
	    S("HTTP/1.1 408 Timeout\r\nContent-Length: 1\r\n\r\nx") },
	  "PUT http://h/a 200 2 +4\n" },
	{ "a proxy's requests, and a tunnel after a refusal",
	  { C(GET("http://u:secret@far/a?sig=abc&x=\xff") "CONNECT far:80 HTTP/1.1\r\n\r\n"),
	    S(OK2 "HTTP/1.1 407 Who\r\nContent-Length: 1\r\n\r\n?"),
	    C("CONNECT far:80 HTTP/1.1\r\n\r\n"), S("HTTP/1.1 200 Go\r\n\r\n"), C(GET("/in")),
	    S(OK2) },
	  "GET http://u:REDACTED@far/a?sig=REDACTED&x=\xef\xbf\xbd 200 2\nCONNECT far:80 407 1\n"
	  "CONNECT far:80 200 0\nGET http://h/in 200 2\n" },
	{ "a WebSocket",
	  { C(GET("/a")), S("HTTP/1.1 101 Go\r\nUpgrade: websocket\r\n\r\n\x81\1x"), C(GET("/b")) },
	  "GET http://h/a 101 0\n",
	  "it was upgraded from HTTP to another protocol" },
	{ "another protocol",
	  { S("220 hello\r\n"), C("USER me\r\n") },
	  "",
	  "it does not carry HTTP" },
	{ "HTTP/2 out of order, with padding, and the server's settings first",
	  { S(FRAME("\0", "\4", "\0", "\0")), C(FIRST_GET NEXT_GET("\3")),
	    S(HEAD_200("\3") HEAD_200("\1") DATA("\1", "\3") DATA("\0", "\1")),
	    S(FRAME("\4", "\0", "\x09", "\1") "\2x\0\0") },
	  "GET http://h/ 200 4\nGET http://h/ 200 3\n" },
	{ "HTTP/2 with CONTINUATION, priority, an upload, an interim response and trailers",
	  { C(PREFACE FRAME("\x09", "\1", "\x28", "\1") "\1\0\0\0\0\0\x83\x41\0"),
	    C(FRAME("\3", "\x09", "\4", "\1") "\1h\x84" DATA("\1", "\1")),
	    S(FRAME("\5", "\1", "\4", "\1") "\x08\003103" HEAD_200("\1") DATA("\0", "\1")),
	    S(FRAME("\1", "\1", "\5", "\1") "\x90") },
	  "POST http://h/ 200 3 +3\n" },
	{ "HTTP/2 with a reset, a push and GOAWAY",
	  { C(FIRST_GET NEXT_GET("\3")), S(HEAD_200("\1") DATA("\0", "\1")),
	    S(FRAME("\x09", "\5", "\4", "\1") "\0\0\0\2\x82\x85\x41\1h"),
	    C(FRAME("\4", "\3", "\0", "\1") "\0\0\0\x08"),
	    S(DATA("\1", "\1") HEAD_200("\2") DATA("\1", "\2")),
	    S(FRAME("\x08", "\7", "\0", "\0") "\0\0\0\1\0\0\0\0") },
	  "GET http://h/ 200 6 cut\nGET http://h/ - 0 cut\nGET http://h/index.html 200 3\n" },
	{ "an upgrade to HTTP/2",
	  { C(GET("/a")), S("HTTP/1.1 101 Go\r\nUpgrade: h2c\r\n\r\n" HEAD_200("\1")), C(PREFACE),
	    S(DATA("\1", "\1")) },
	  "GET http://h/a 200 3\n" },
	{ "broken HPACK",
	  { C(FIRST_GET), S(FRAME("\1", "\1", "\4", "\1") "\xfe") },
	  "GET http://h/ - 0 cut ~\n",
	  "some of it is not valid HTTP/2" },
};

static void play(const struct script *script, bool bytewise)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	for (size_t i = 0; i < ARRAY_LENGTH(script->turns); i++)
		if (bytewise)
			wire_spell(&wire, script->turns[i].side, script->turns[i].bytes,
				   script->turns[i].length);
		else
			wire_send(&wire, script->turns[i].side, 0, script->turns[i].bytes,
				  script->turns[i].length);
	wire_send(&wire, SERVER, script->server_ends_with, NULL, 0);
	assert_string_equal(wire_finish(&wire), script->ledger);
	assert_string_equal(wire_reason(&wire), script->reason ? script->reason : "");
	assert_int_equal(wire.result.requests_exact, !script->reason);
}

static void plays_whole_and_bytewise(void **script)
{
	play(*script, false);
	play(*script, true);
}

TEST(keeps_the_headers_that_diagnosis_needs_and_no_credential)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_say(&wire, CLIENT,
		 "GET / HTTP/1.1\r\nHost: h:81\r\nRange: bytes=-2\r\nAuthorization: hunter2\r\n"
		 "Cookie: hunter2\r\n\r\nGET / HTTP/1.1\r\nRange: bytes=0-1,5-6\r\n\r\n");
	wire_say(&wire, SERVER,
		 "HTTP/1.1 206 OK\r\nContent-Range: bytes 8-9/10\r\nRetry-After:  3 \r\n"
		 "Location: /b?X-Amz-Signature=hunter2\r\nX-Cache: MISS, Hit from edge\r\n"
		 "Set-Cookie: hunter2\r\nContent-Type: a/b\r\nContent-Length: 0\r\n\r\n");
	wire_finish(&wire);
	const struct ledger *ledger = &wire.result.ledger;
	const struct request *request = ledger->requests.items;
	assert_string_equal(request->range, "bytes=-2");
	assert_int_equal(request->range_start, 8);
	assert_int_equal(request->range_end, 9);
	assert_string_equal(request->content_range, "bytes 8-9/10");
	assert_string_equal(request->content_type, "a/b");
	assert_string_equal(request->retry_after, "3");
	assert_string_equal(request->location, "/b?X-Amz-Signature=REDACTED");
	assert_string_equal(request->cache, "hit");
	assert_int_equal(request[1].range_start, UNKNOWN);
	assert_string_equal(ledger->connections.items->server_name, "h");
	for (const struct map_entry *text = NULL; (text = map_next(&ledger->strings, text));)
		assert_null(strstr(text->key, "hunter2"));
}

TEST(an_endless_head_turns_the_stream_opaque_and_reading_resumes)
{
	static char filler[60000];
	scoped_wire struct wire wire;
	memset(filler, 'x', sizeof filler);
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_say(&wire, CLIENT, GET("/a"));
	wire_say(&wire, SERVER, "HTTP/1.1 200 OK\r\nLong: ");
	for (size_t sent = 0; sent <= MOST_HEAD_BYTES; sent += sizeof filler)
		wire_send(&wire, SERVER, 0, filler, sizeof filler);
	wire_say(&wire, CLIENT, GET("/b"));
	wire_say(&wire, SERVER, OK2);
	assert_non_null(strstr(wire_finish(&wire), " ~\nGET http://h/b 200 2\n"));
	assert_string_equal(wire_reason(&wire), "it has more than 1 MiB of HTTP headers");
}

TEST(unseen_bytes_in_http2_go_to_the_request_in_flight)
{
	static const char request[] = FIRST_GET, response[] = HEAD_200("\1") DATA("\0", "\1");
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_send(&wire, CLIENT, 0, request, sizeof request - 1);
	wire_send(&wire, SERVER, 0, response, sizeof response - 1);
	wire_send(&wire, SERVER, 0, NULL, 5000);
	wire_send(&wire, CLIENT, 0, FRAME("\4", "\x08", "\0", "\0") "\0\1\0\0", 13);
	wire_send(&wire, SERVER, 0, NULL, 5000);
	assert_string_equal(wire_finish(&wire), "GET http://h/ 200 10003 ~\n");
	assert_int_equal(wire.result.requests_lower_bound, 1);
}

int main(void)
{
	struct CMUnitTest tests[3 + ARRAY_LENGTH(scripts)] = {
		cmocka_unit_test(keeps_the_headers_that_diagnosis_needs_and_no_credential),
		cmocka_unit_test(an_endless_head_turns_the_stream_opaque_and_reading_resumes),
		cmocka_unit_test(unseen_bytes_in_http2_go_to_the_request_in_flight),
	};
	for (size_t i = 0; i < ARRAY_LENGTH(scripts); i++)
		tests[3 + i] = (struct CMUnitTest){ scripts[i].name, plays_whole_and_bytewise,
						    .initial_state = (void *)&scripts[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
