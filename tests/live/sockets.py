"""sockets.py SCENE [ARGUMENT...]: what a case, or a stranger beside it, does with plain sockets."""
import os
import socket
import struct
import sys
import threading
import time


def get(port, path, source_port=0):
    """Ends with a reset, so that the source port is free again at once."""
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.bind(("127.0.0.9", int(source_port)))
        connection.connect(("127.0.0.1", int(port)))
        connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        while connection.recv(65536):
            pass


def send_datagram(host, port, size, source_port=0):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        sender.bind((host, int(source_port)))
        sender.sendto(bytes(int(size)), (host, int(port)))


def wait_for(path):
    deadline = time.monotonic() + 20
    while not os.path.exists(path) and time.monotonic() < deadline:
        time.sleep(0.01)


def use_ports(port, source_port):
    wait_for("listening")
    get(port, "/small?case", source_port)
    send_datagram("127.0.0.9", port, 10, source_port)
    open("case-done", "w").close()
    wait_for("stranger-done")


def reuse_ports(port, source_port):
    sink = socket.socket(type=socket.SOCK_DGRAM)
    sink.bind(("127.0.0.9", int(port)))
    open("listening", "w").close()
    wait_for("case-done")
    get(port, "/small?stranger", source_port)
    send_datagram("127.0.0.9", port, 10, source_port)
    open("stranger-done", "w").close()


def fragments(port):
    for host in "127.0.0.1", "::1":
        send_datagram(host, port, 4000)


def put_by_sendfile(port, path):
    with socket.create_connection(("127.0.0.1", int(port))) as connection, open(path, "rb") as file:
        size = os.path.getsize(path)
        connection.sendall(b"PUT /put HTTP/1.1\r\nHost: lab\r\nContent-Length: %d\r\n\r\n" % size)
        connection.sendfile(file)
        connection.recv(65536)


def talk_to_self(port):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\nhello")

    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=answer).start()
    get(server.getsockname()[1], "/inside")
    get(port, "/small")


globals()[sys.argv[1]](*sys.argv[2:])
