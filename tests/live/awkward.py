"""awkward.py serve PORT, or SCENE PORT: a server and clients that hold each other up."""
import os
import socket
import socketserver
import sys
import time

PAUSE_S = 0.4
LARGE_BYTES = 24 << 20  # More than the kernel's buffers hold.


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        path = self.rfile.readline().split()[1]
        headers = dict(line.lower().split(b":", 1) for line in iter(self.rfile.readline, b"\r\n"))
        if path == b"/continue":
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.rfile.read(int(headers.get(b"content-length", 0)))
        if path == b"/drop":
            return
        if path == b"/late":
            time.sleep(PAUSE_S)
        while path == b"/crowd" and not os.path.exists("crowd-passed"):
            time.sleep(0.01)
        size = LARGE_BYTES if path == b"/large" else 1000
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % size + bytes(500))
        if path in (b"/trickle", b"/hold"):
            time.sleep(PAUSE_S if path == b"/trickle" else 60)
        if path != b"/cut":
            self.wfile.write(bytes(size - 500))


def serve(port):
    """Also listens on `port` of 127.0.0.2, with a queue so full that connects go unanswered."""
    full = socket.create_server(("127.0.0.2", port), backlog=0)
    with socket.create_connection(full.getsockname()):
        server = socketserver.ThreadingTCPServer(("127.0.0.1", port), Handler)
        open("listening", "w").close()
        server.serve_forever()


def ask(port, line, headers=""):
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(f"{line} HTTP/1.1\r\nHost: lab\r\n{headers}\r\n".encode())
    return connection


def drain(connection):
    while connection.recv(1 << 20):
        pass


def read_slowly(port):
    connection = ask(port, "GET /large")
    connection.recv(1000)
    time.sleep(PAUSE_S * 1.5)
    drain(connection)


def read_late(port):
    connection = ask(port, "GET /small")
    time.sleep(2)
    drain(connection)


def send_slowly(port):
    connection = ask(port, "PUT /small", "Content-Length: 2000\r\n")
    connection.sendall(bytes(1000))
    time.sleep(PAUSE_S)
    connection.sendall(bytes(1000))
    drain(connection)


def wait_in_crowd(port):
    """The crowd is refused, which is the cheapest way to be a connection."""
    connection = ask(port, "GET /crowd")
    with socket.socket() as closed:
        closed.bind(("", 0))
        for i in range(70000):
            with socket.socket() as each:
                each.connect_ex((f"127.1.{i % 250}.{i // 250 % 250}", closed.getsockname()[1]))
    open("crowd-passed", "w").close()
    drain(connection)


def leave(port):
    with ask(port, "GET /hold") as connection:
        connection.recv(65536)


globals()[sys.argv[1]](int(sys.argv[2]))
