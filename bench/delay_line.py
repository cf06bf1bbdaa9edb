"""Puts this network namespace's own address at a distance: delay_line.py ONE_WAY_MS.

Packets sent to 10.77.0.2 come back after the delay, with their two addresses swapped. So a server
on 10.77.0.1, a loopback address, is reached as 10.77.0.2 by the kernel's real TCP across that
delay each way. It needs no netem. Run it as root in a namespace of its own.
"""

import collections
import fcntl
import os
import select
import struct
import subprocess
import sys
import time

TUNSETIFF, TUNSETOFFLOAD = 0x400454CA, 0x400454D0
TUN_WITH_OFFLOAD_HEADER = 0x0001 | 0x1000 | 0x4000
CHECKSUMS_AND_SEGMENTS = 0x01 | 0x02  # Whole bursts then pass as one packet, which spares CPU.
IP_AT = 10
SOURCE_AT, DESTINATION_AT, END_AT = IP_AT + 12, IP_AT + 16, IP_AT + 20


def main() -> None:
    delay_s = float(sys.argv[1]) / 1000
    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH", b"far", TUN_WITH_OFFLOAD_HEADER))
    fcntl.ioctl(tun, TUNSETOFFLOAD, CHECKSUMS_AND_SEGMENTS)
    commands = "link set far up txqueuelen 10000\n"
    commands += "route add 10.77.0.2 dev far src 10.77.0.1 congctl cubic\n"
    subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)
    # A late packet looks like a queue to TCP, which then ends its slow start early.
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    print("ready", flush=True)
    line: collections.deque[tuple[float, bytes]] = collections.deque()
    while True:
        wait_s = max(line[0][0] - time.monotonic(), 0) if line else None
        if select.select([tun], [], [], wait_s)[0]:
            packet = os.read(tun, 1 << 17)
            swapped = packet[DESTINATION_AT:END_AT] + packet[SOURCE_AT:DESTINATION_AT]
            if packet[IP_AT] >> 4 == 4:
                due_s = time.monotonic() + delay_s
                line.append((due_s, packet[:SOURCE_AT] + swapped + packet[END_AT:]))
        while line and line[0][0] <= time.monotonic():
            os.write(tun, line.popleft()[1])


main()
