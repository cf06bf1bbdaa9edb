/* netbench serve: a folder as an object store, behind a network that is the same every time. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/options.h"
#include "base/redact.h"
#include "base/text.h"
#include "origin/server.h"
#include "origin/tls.h"

#define MOST_DELAY_MS 3600000
#define LEAST_MBIT 0.001
#define LOOPBACK "127.0.0.1"

struct serve_options {
	const char *bind, *ca_file, *keylog, *access_log, *journal, *steering;
	int64_t port, seed;
	bool tls, mirror, offline;
	double latency_ms, jitter_ms, connect_ms, bandwidth_mbit, connection_mbit;
	struct strlist faults;
};

#define AT(field) offsetof(struct serve_options, field)
static const struct option_spec options[] = {
	{ "port", "N", OPTION_COUNT, AT(port),
	  "listen on this port; 0 picks a free one (default 8000)" },
	{ "bind", "ADDRESS", OPTION_TEXT, AT(bind), "listen on this address (default 127.0.0.1)" },
	{ "mirror", NULL, OPTION_FLAG, AT(mirror),
	  "DIR is a mirror: answer as a proxy, and fetch what it lacks" },
	{ "offline", NULL, OPTION_FLAG, AT(offline),
	  "with --mirror, never contact the real servers" },
	{ "tls", NULL, OPTION_FLAG, AT(tls),
	  "serve HTTPS, with a temporary certificate authority (CA)" },
	{ "ca-file", "FILE", OPTION_TEXT, AT(ca_file), "write that CA's certificate here" },
	{ "keylog", "FILE", OPTION_TEXT, AT(keylog), "append the TLS secrets here" },
	{ "latency-ms", "N", OPTION_NUMBER, AT(latency_ms), "wait this long before each response" },
	{ "jitter-ms", "N", OPTION_NUMBER, AT(jitter_ms), "add a random delay of up to this much" },
	{ "connect-ms", "N", OPTION_NUMBER, AT(connect_ms),
	  "wait this long on each new connection" },
	{ "bandwidth-mbit", "N", OPTION_NUMBER, AT(bandwidth_mbit),
	  "send at most N Mbit/s in all" },
	{ "connection-mbit", "N", OPTION_NUMBER, AT(connection_mbit),
	  "send at most N Mbit/s on each connection" },
	{ "fault", "NAME=SHARE", OPTION_LIST, AT(faults),
	  "give this fault to a fraction (0 to 1) of requests; may be repeated" },
	{ "seed", "N", OPTION_COUNT, AT(seed),
	  "the seed of the random faults and jitter (default 0)" },
	{ "access-log", "FILE", OPTION_TEXT, AT(access_log),
	  "append a line of JSON for each request" },
	{ "journal", "FILE", OPTION_TEXT, AT(journal),
	  "append a line for each fetch or problem of the mirror" },
	{ "steering", "FILE", OPTION_TEXT, AT(steering),
	  "create the file that track uses to redirect connections here" },
	{ 0 },
};

static const struct usage usage = {
	.command = "serve",
	.synopsis = "DIR [OPTION]...",
	.summary = "Serve a folder over HTTP(S) and as S3, simulating a slow or faulty network",
	.options = options,
	.example = "netbench serve data --latency-ms 20 --bandwidth-mbit 1000\n"
		   "netbench serve data --tls --ca-file ca.pem --fault error_503=0.05",
	.least_words = 1,
	.most_words = 1,
};

struct service {
	struct serve_options settings;
	struct origin origin;
	struct server server;
	struct mirror_source mirror;
	struct tls tls;
	int keylog_fd;
	char *temporary_ca_file;
};

/* The limits keep every time within 64 bits of nanoseconds. */
static int check_numbers(const struct serve_options *settings, struct error *err)
{
	for (const struct option_spec *option = options; option->name; option++) {
		if (option->type != OPTION_NUMBER)
			continue;
		double value = *(const double *)((const char *)settings + option->offset);
		if (text_ends_with(option->name, "-ms") && value > MOST_DELAY_MS)
			return error_input(err, "--%s takes at most %d, which is an hour",
					   option->name, MOST_DELAY_MS);
		if (text_ends_with(option->name, "-mbit") && value > 0 && value < LEAST_MBIT)
			return error_input(err, "--%s takes at least %g, or 0 for no limit",
					   option->name, LEAST_MBIT);
	}
	if (settings->port > UINT16_MAX)
		return error_input(err, "--port takes at most %d, or 0 for any", UINT16_MAX);
	return 0;
}

static int check_mirror_options(const struct serve_options *settings, struct error *err)
{
	const char *stray = settings->offline	 ? "offline"
			    : settings->journal	 ? "journal"
			    : settings->steering ? "steering"
						 : NULL;
	if (!settings->mirror && stray)
		return error_input(err, "--%s is for a mirror; add --mirror", stray);
	if (settings->mirror && !text_equal(settings->bind, LOOPBACK))
		return error_input(err, "a mirror serves only its owner, on " LOOPBACK
					"; leave out --bind");
	return 0;
}

static int apply_settings(const struct serve_options *settings, struct origin *origin,
			  struct error *err)
{
	if (check_numbers(settings, err) < 0 || check_mirror_options(settings, err) < 0)
		return -1;
	if (!settings->tls && !settings->mirror && (settings->ca_file || settings->keylog))
		return error_input(err, "--%s is for HTTPS; add --tls",
				   settings->ca_file ? "ca-file" : "keylog");
	origin->latency_ns = ns_from_seconds(settings->latency_ms / 1e3);
	if (settings->connect_ms >= 0)
		origin->connect_ns = ns_from_seconds(settings->connect_ms / 1e3);
	else if (settings->mirror)
		origin->connect_ns = origin->round_trip_ns = origin->latency_ns;
	origin->link = link_of_mbit(settings->bandwidth_mbit);
	origin->connection_link = link_of_mbit(settings->connection_mbit);
	origin->faults.jitter_ns = ns_from_seconds(settings->jitter_ms / 1e3);
	origin->faults.seed = settings->seed;
	array_each(fault, &settings->faults)
		if (faults_add(&origin->faults, *fault, err) < 0)
			return -1;
	return 0;
}

/* Does nothing without a path. */
static int open_output(const char *path, int flags, mode_t mode, int *fd, struct error *err)
{
	if (path && (*fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode)) < 0)
		return error_input(err, "cannot write %s: %m; name another file", path);
	return 0;
}

static int open_temporary_ca_file(struct service *service, int *fd, struct error *err)
{
	scoped_free char *path = xasprintf("%s/netbench-ca-XXXXXX.pem", temporary_folder());
	if ((*fd = mkostemps(path, (int)strlen(".pem"), O_CLOEXEC)) < 0)
		return error_system(err, "cannot write %s: %m; name a file with --ca-file", path);
	service->settings.ca_file = service->temporary_ca_file = take(path);
	return 0;
}

static int start_tls(struct service *service, struct error *err)
{
	const struct serve_options *settings = &service->settings;
	scoped_fd int ca_fd = -1;
	if (open_output(settings->keylog, O_APPEND, 0600, &service->keylog_fd, err) < 0 ||
	    open_output(settings->ca_file, O_TRUNC, 0666, &ca_fd, err) < 0 ||
	    (ca_fd < 0 && open_temporary_ca_file(service, &ca_fd, err) < 0))
		return -1;
	if (tls_open(&service->tls, service->server.address, ca_fd, &service->keylog_fd, err) < 0)
		return -1;
	if (settings->mirror)
		tls_pose_as_any_host(&service->tls);
	service->origin.tls = service->tls.context;
	return 0;
}

static int start_mirror(struct service *service, const char *path, struct error *err)
{
	const struct serve_options *settings = &service->settings;
	struct mirror_source *source = service->origin.mirror = &service->mirror;
	source->offline = settings->offline;
	source->own_port = service->server.port;
	source->events = service->server.connections.events;
	redact_remember_environment(environ);
	signal(SIGXFSZ, SIG_IGN); /* A limit on the size of files is met like a full disk. */
	if (mirror_open(&source->mirror, path, !settings->offline, err) < 0 ||
	    open_output(settings->journal, O_APPEND, 0600, &source->journal_fd, err) < 0)
		return -1;
	return settings->steering ? mirror_source_steer(source, settings->steering, err) : 0;
}

static int announce(const struct service *service, struct error *err)
{
	const struct server *server = &service->server;
	bool is_v6 = strchr(server->address, ':');
	printf("http%s://%s%s%s:%d\n",
	       service->settings.tls && !service->settings.mirror ? "s" : "", is_v6 ? "[" : "",
	       server->address, is_v6 ? "]" : "", server->port);
	if (fflush(stdout) != 0)
		return error_system(err, "cannot print the URL: %m");
	if (!isatty(STDERR_FILENO))
		return 0;
	if (service->settings.mirror)
		warn_user(
			"serving the mirror %s to clients that take that URL as their proxy; Ctrl-C stops it",
			service->mirror.mirror.path);
	else
		warn_user("serving %s; Ctrl-C stops it", service->origin.folder.path);
	if (service->origin.tls)
		warn_user("clients must trust %s, as with curl --cacert or SSL_CERT_FILE",
			  service->settings.ca_file);
	return 0;
}

/* The help ends its summary with the faults' names. */
static int parse_options(char **argv, struct serve_options *settings, struct arguments *arguments,
			 struct error *err)
{
	struct usage with_faults = usage;
	scoped_buffer struct buffer summary = { 0 };
	buffer_add_text(&summary, usage.summary);
	for (int fault = 0; fault < FAULT_COUNT; fault++)
		buffer_printf(&summary, "%s%s", fault ? ", " : ".\nFaults: ", fault_names[fault]);
	with_faults.summary = summary.data;
	return options_parse(&with_faults, argv, settings, arguments, err);
}

static int serve(struct service *service, char **argv, struct error *err)
{
	struct serve_options *settings = &service->settings;
	struct origin *origin = &service->origin;
	scoped_arguments struct arguments arguments = { 0 };
	if (parse_options(argv, settings, &arguments, err) < 0 ||
	    apply_settings(settings, origin, err) < 0 ||
	    (!settings->mirror &&
	     folder_open(&origin->folder, arguments.words.items[0], err) < 0) ||
	    server_open(&service->server, origin, settings->bind, (int)settings->port, err) < 0 ||
	    open_output(settings->access_log, O_APPEND, 0666, &origin->access_log_fd, err) < 0 ||
	    (settings->mirror && start_mirror(service, arguments.words.items[0], err) < 0) ||
	    ((settings->tls || settings->mirror) && start_tls(service, err) < 0) ||
	    announce(service, err) < 0)
		return -1;
	return server_run(&service->server, err);
}

static void service_free(struct service *service)
{
	connections_close_all(&service->server.connections);
	mirror_source_close(&service->mirror); /* After the connections, and before their loop. */
	server_close(&service->server);
	tls_close(&service->tls);
	faults_free(&service->origin.faults);
	folder_close(&service->origin.folder);
	close_descriptor(&service->origin.access_log_fd);
	close_descriptor(&service->keylog_fd);
	if (service->temporary_ca_file)
		unlink(service->temporary_ca_file);
	free(service->temporary_ca_file);
	strlist_free(&service->settings.faults);
}

int main(int argc, char **argv)
{
	(void)argc;
	struct error err;
	struct service service = {
		.settings = { .bind = LOOPBACK, .port = 8000, .connect_ms = -1 },
		.mirror = MIRROR_SOURCE_CLOSED,
		.origin = { .folder.fd = -1, .access_log_fd = -1 },
		.server.fd = -1,
		.keylog_fd = -1,
	};
	int result = serve(&service, argv, &err);
	service_free(&service);
	return result < 0 ? error_print(&err) : EXIT_OK;
}
