"""Usage: talk.py SCENE. Plays both ends of a connection on loopback."""
import errno
import os
import select
import socket
import struct
import sys
import threading
import time


def pair(host="127.0.0.1", blocking=True):
    listener = socket.create_server((host, 0), family=socket.getaddrinfo(host, 0)[0][0])
    client = socket.socket(listener.family)
    client.setblocking(blocking)
    client.connect_ex(listener.getsockname())
    return client, listener.accept()[0]


def calls():
    client, server = pair("::1")
    client.sendmsg([b"one", b"two"])
    assert server.recv(3, socket.MSG_PEEK) == b"one"
    assert server.recv(6, socket.MSG_WAITALL) == b"onetwo"
    with open("data", "rb") as data:
        os.sendfile(client.fileno(), data.fileno(), 0, 1000)
    if os.fork() == 0:
        os.write(os.dup(client.fileno()), b"three")
        os._exit(0)
    os.wait()
    client.shutdown(socket.SHUT_WR)
    server.recv(1000, socket.MSG_TRUNC | socket.MSG_WAITALL)
    assert os.read(server.fileno(), 100) == b"three"
    assert server.recv(1) == b""


def late():
    client, server = pair(blocking=False)
    server.send(b"early")
    time.sleep(0.5)
    assert client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == 0
    assert client.recv(2) == b"ea"
    assert client.recvmsg(3, 1000)[:3] == (b"rly", [], 0)
    client.close()


def failures():
    unheard = socket.socket()
    unheard.bind(("127.0.0.1", 0))
    assert socket.socket().connect_ex(unheard.getsockname()) == errno.ECONNREFUSED
    hasty = socket.socket()
    hasty.setblocking(False)
    hasty.connect_ex(unheard.getsockname())
    select.select([], [hasty], [])
    hasty.close()
    client, server = pair()
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    server.close()
    try:
        client.recv(1)
    except ConnectionResetError:
        pass


def two_threads():
    """The answer is received while the call that sends the request is still blocked."""
    client, server = pair()
    request = bytes(20 << 20)
    sender = threading.Thread(target=client.sendall, args=[request])
    sender.start()
    server.recv(1)
    server.send(b"answer")
    client.recv(6)
    server.recv(len(request) - 1, socket.MSG_TRUNC | socket.MSG_WAITALL)
    sender.join()


def datagrams():
    """For a network namespace of its own."""
    for port in 444, 443:
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.sendto(b"a", ("127.0.0.1", port))
            udp.sendto(b"b", ("127.0.0.1", port))


globals()[sys.argv[1]]()
