"""A run with --preview, for the tests of its server and of its page."""

import http.client
import json
import re
import signal
import socket
import time
from contextlib import ExitStack, closing, contextmanager

from command import finish, start_run

PATIENCE = 60
LIVE = ("synthetic:4", "--fps", 30, "--size", "160x120")


class Preview:
    """A run, and the way to its server."""

    def __init__(self, process):
        self.process = process
        said = b""
        while not (found := re.search(rb"http://(\S+):(\d+)/(\S+)/", said)):
            line = process.stderr.readline()
            assert line, said
            said += line
        self.url, self.host, self.port = found[0].decode(), found[1].decode(), int(found[2])
        self.secret = found[3].decode()

    def request(self, path, method="GET", headers=None, prefix=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(
                method, (f"/{self.secret}" if prefix is None else prefix) + path, None, headers or {}
            )
            response = connection.getresponse()
            response.body = response.read()
            return response

    def wait_until(self, condition):
        """The cameras' figures, once all of them meet the condition."""
        deadline = time.monotonic() + PATIENCE
        while not all(map(condition, cameras := json.loads(self.request("/status").body)["cameras"])):
            assert time.monotonic() < deadline, cameras
            time.sleep(0.05)
        return cameras

    def connect(self):
        client = socket.socket()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.settimeout(PATIENCE)
        client.connect(("127.0.0.1", self.port))
        return client

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return finish(self.process)


@contextmanager
def previews():
    """Gives a function that starts a run. All are killed at the end."""
    with ExitStack() as cleanup:

        def start(*arguments, address=0, **how):
            process = cleanup.enter_context(start_run(*arguments, "--preview", address, bufsize=0, **how))
            cleanup.callback(process.kill)
            return Preview(process)

        yield start
