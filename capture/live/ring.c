/*
 * The kernel counts the packets that it puts in the ring, and we count those that we take out, so
 * a run's first and last packet are known by number and nothing is waited for by the clock. The
 * counts wrap at 2^32.
 */
#include "capture/live/ring.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/if_packet.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/quiet_thread.h"
#include "base/text.h"

#define TOP_NICENESS (-20)
/* Given no count, libpcap reads on for as long as packets come, and the reader gets no pause. */
#define HANDFUL_PACKETS 256
#define STALL_TIMEOUT_MS 2000 /* The kernel hands over a half-filled block within milliseconds. */

struct ring {
	pcap_t *pcap;
	struct ring_reader reader;
	pthread_t thread;
	int closing_fd;

	pthread_mutex_t lock; /* Over the handle, the reader and what follows. */
	bool started;
	const char *failure; /* Why nothing more can be captured, or NULL. */
	uint32_t taken_packets;
	uint32_t stale_packets; /* Still in the ring from before ring_start. */
	uint32_t dropped_before;
};

static void take_packet(u_char *user, const struct pcap_pkthdr *header, const u_char *bytes)
{
	struct ring *ring = (struct ring *)(void *)user;
	ring->taken_packets++;
	if (ring->stale_packets)
		ring->stale_packets--;
	else if (ring->started)
		ring->reader.on_packet(ring->reader.user, header, bytes);
}

/*
 * An interface that goes down leaves ENETDOWN on the socket, and the capture resumes when it comes
 * up. libpcap, which takes the socket to be bound to "any", would give up on seeing that error. So
 * it is cleared here, and libpcap is called only when it has no reason to poll.
 */
static bool has_packets(int packet_fd)
{
	struct pollfd ready = { .fd = packet_fd, .events = POLLIN };
	int why;
	if (poll(&ready, 1, 0) > 0 && ready.revents & POLLERR)
		getsockopt(packet_fd, SOL_SOCKET, SO_ERROR, &why, &(socklen_t){ sizeof why });
	return ready.revents & POLLIN;
}

static void take_handful(struct ring *ring)
{
	if (ring->failure || !has_packets(pcap_fileno(ring->pcap)))
		return;
	if (pcap_dispatch(ring->pcap, HANDFUL_PACKETS, take_packet, (u_char *)ring) < 0)
		ring->failure = pcap_geterr(ring->pcap);
	else if (ring->started)
		ring->reader.on_pause(ring->reader.user);
}

/* Capabilities belong to a thread. Root keeps its own. */
static void give_up_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[2] = { 0 };
	if (geteuid() != 0)
		syscall(SYS_capset, &header, none);
}

/*
 * The case may keep every core busy, and a full ring waits for nobody. But under RLIMIT_RTTIME the
 * kernel kills a process whose real-time thread stays busy for too long.
 */
static void raise_priority(void)
{
	struct sched_param lowest = { .sched_priority = sched_get_priority_min(SCHED_FIFO) };
	struct rlimit busy_us;
	if (getrlimit(RLIMIT_RTTIME, &busy_us) < 0 || busy_us.rlim_cur != RLIM_INFINITY ||
	    pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest) != 0)
		setpriority(PRIO_PROCESS, (id_t)gettid(), TOP_NICENESS);
}

static void *read_until_closed(void *argument)
{
	struct ring *ring = argument;
	struct pollfd waits[] = {
		{ .fd = ring->closing_fd, .events = POLLIN },
		{ .fd = pcap_fileno(ring->pcap), .events = POLLIN },
	};
	pthread_setname_np(pthread_self(), "capture");
	raise_priority();
	give_up_capabilities();
	for (bool failed = false; !failed && !waits[0].revents;) {
		poll(waits, ARRAY_LENGTH(waits), -1);
		pthread_mutex_lock(&ring->lock);
		take_handful(ring);
		failed = ring->failure;
		pthread_mutex_unlock(&ring->lock);
	}
	return NULL;
}

/*
 * A forked child would get the ring too: it would slow each fork, count as the child's memory, and
 * show packets to whoever may trace the child. libpcap does not tell where it is, but /proc does.
 */
static void keep_from_children(int packet_fd)
{
	struct stat info;
	scoped_stream FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps || fstat(packet_fd, &info) < 0)
		return;
	scoped_free char *name = xasprintf(" socket:[%ju]\n", (uintmax_t)info.st_ino);
	for (char line[256]; fgets(line, sizeof line, maps);) {
		void *start, *end;
		if (text_ends_with(line, name) && sscanf(line, "%p-%p", &start, &end) == 2)
			madvise(start, (size_t)((char *)end - (char *)start), MADV_DONTFORK);
	}
}

struct ring *ring_open(pcap_t *pcap, const struct ring_reader *reader, struct error *err)
{
	char why[PCAP_ERRBUF_SIZE];
	scoped_free struct ring *ring = xmalloc(sizeof *ring);
	*ring = (struct ring){ .pcap = pcap,
			       .reader = *reader,
			       .closing_fd = eventfd(0, EFD_CLOEXEC),
			       .lock = PTHREAD_MUTEX_INITIALIZER };
	if (ring->closing_fd < 0 || pcap_setnonblock(pcap, true, why) < 0 ||
	    !quiet_thread_start(&ring->thread, read_until_closed, ring)) {
		error_format(err, EXIT_CANNOT, "cannot start the capture thread: %m");
		close_descriptor(&ring->closing_fd);
		return NULL;
	}
	give_up_capabilities();
	keep_from_children(pcap_fileno(pcap));
	return take(ring);
}

void ring_close(struct ring *ring)
{
	if (!ring)
		return;
	eventfd_write(ring->closing_fd, 1);
	pthread_join(ring->thread, NULL);
	close_descriptor(&ring->closing_fd);
	free(ring);
}

static uint32_t waiting_packets(const struct ring *ring, const struct pcap_stat *counts)
{
	int32_t waiting = (int32_t)(counts->ps_recv - counts->ps_drop - ring->taken_packets);
	return waiting > 0 ? (uint32_t)waiting : 0;
}

/* A deleted interface leaves the socket deaf for good, even if another takes its name. */
static struct pcap_stat read_counts(struct ring *ring)
{
	struct pcap_stat counts = { .ps_drop = ring->dropped_before };
	struct sockaddr_ll bound = { 0 };
	getsockname(pcap_fileno(ring->pcap), (struct sockaddr *)&bound,
		    &(socklen_t){ sizeof bound });
	if (bound.sll_ifindex < 0)
		ring->failure = "its network interface was removed; try without --interface";
	else if (pcap_stats(ring->pcap, &counts) < 0)
		ring->failure = pcap_geterr(ring->pcap);
	return counts;
}

int ring_resume(struct ring *ring, struct error *err)
{
	int result = 0;
	if (ring->failure)
		result = error_system(err, "the capture failed: %s", ring->failure);
	pthread_mutex_unlock(&ring->lock);
	return result;
}

int ring_start(struct ring *ring, struct error *err)
{
	pthread_mutex_lock(&ring->lock);
	struct pcap_stat counts = read_counts(ring);
	ring->stale_packets = waiting_packets(ring, &counts);
	ring->dropped_before = counts.ps_drop;
	ring->started = !ring->failure;
	return ring_resume(ring, err);
}

static struct pcap_stat catch_up(struct ring *ring)
{
	struct pollfd ready = { .fd = pcap_fileno(ring->pcap), .events = POLLIN };
	struct pcap_stat counts = read_counts(ring);
	while (!ring->failure && waiting_packets(ring, &counts) &&
	       poll(&ready, 1, STALL_TIMEOUT_MS) != 0)
		take_handful(ring);
	return counts;
}

static int64_t lost_packets(const struct ring *ring, const struct pcap_stat *counts)
{
	return (int64_t)(counts->ps_drop - ring->dropped_before) + waiting_packets(ring, counts);
}

int64_t ring_pause(struct ring *ring)
{
	pthread_mutex_lock(&ring->lock);
	struct pcap_stat counts = catch_up(ring);
	return lost_packets(ring, &counts);
}

int ring_stop(struct ring *ring, int64_t *dropped_packets, struct error *err)
{
	pthread_mutex_lock(&ring->lock);
	struct pcap_stat counts = catch_up(ring);
	*dropped_packets = lost_packets(ring, &counts);
	/* Or every later run would wait for them too. */
	ring->taken_packets += waiting_packets(ring, &counts);
	ring->started = false;
	return ring_resume(ring, err);
}
