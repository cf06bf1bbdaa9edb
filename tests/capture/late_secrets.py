"""Rewrites a pcap of one TLS connection as a big-endian pcapng that ends in its secrets.

Before them comes more encrypted data than a connection may queue, and a count of 7 drops.
"""
import struct
import sys


def block(kind, body):
    body += bytes(-len(body) % 4)
    length = struct.pack(">I", len(body) + 12)
    sys.stdout.buffer.write(struct.pack(">I", kind) + length + body + length)


def packet(frame):
    block(6, struct.pack(">5I", 0, 0, 0, len(frame), len(frame)) + frame)


pcap, keys = (open(path, "rb").read() for path in sys.argv[1:])
frames, at = [], 24
while at < len(pcap):
    length = struct.unpack_from("=I", pcap, at + 8)[0]
    frames.append(pcap[at + 16:at + 16 + length])
    at += 16 + length
PORTS, SEQ, FLAGS, PAYLOAD = 34, 38, 47, 66  # After Ethernet and IPv4, with time stamps.
frames = [frame for frame in frames if not frame[FLAGS] & 5]  # No FIN or reset.
last = [frame for frame in frames if frame[PORTS:SEQ] == frames[1][PORTS:SEQ]][-1]
seq = struct.unpack_from(">I", last, SEQ)[0] + len(last) - PAYLOAD
record = b"\x17\x03\x03\x40\x00" + bytes(0x4000)

block(0x0A0D0D0A, struct.pack(">IHHq", 0x1A2B3C4D, 1, 0, -1))
block(1, struct.pack(">HHI", 1, 0, 0))
for frame in frames:
    packet(frame)
for index in range(2100):
    head = bytearray(last[:PAYLOAD])
    struct.pack_into(">H", head, 16, PAYLOAD - 14 + len(record))
    struct.pack_into(">I", head, SEQ, (seq + index * len(record)) % 2**32)
    packet(bytes(head) + record)
block(5, struct.pack(">3IHHQ", 0, 0, 0, 7, 8, 7))
block(10, struct.pack(">II", 0x544C534B, len(keys)) + keys)
