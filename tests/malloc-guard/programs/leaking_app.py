"""A WSGI application that leaks about 1 MiB for /small, and 10 MiB for /large. It answers with its process id.

Run as `leaking_app.py SOCKET PATH`, it asks the server until another process answers, and prints how many
answers were errors.
"""

import os
import socket
import sys

leaked = []


def application(request, start_response):
    if request["PATH_INFO"] == "/large":
        leaked.append(b"x" * (10 << 20))
    else:
        leaked.append([{"a": n, "b": str(n)} for n in range(4000)])
    start_response("200 OK", [])
    return [b"process %d" % os.getpid()]


def ask():
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(sys.argv[1])
        server.sendall(f"GET {sys.argv[2]} HTTP/1.0\r\n\r\n".encode())
        try:
            return server.makefile("rb").read()
        except ConnectionError:
            return b""


if __name__ == "__main__":
    first, errors = ask().split(b"process ")[1], 0
    for _ in range(1000):
        answer = ask()
        errors += b" 500 " in answer
        if b"process " in answer and not answer.endswith(first):
            print(errors)
            sys.exit()
    sys.exit(f"the worker was not restarted, after {errors} errors")
