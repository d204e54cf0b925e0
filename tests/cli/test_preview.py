"""--preview: its server, from outside."""

import io
import json
import re
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from command import finish, refused
from previews import LIVE, PATIENCE

CONNECTION_LIMIT = 64


def test_live_cameras_have_figures_and_changing_pictures(preview):
    run = preview(*LIVE)
    assert run.host == "127.0.0.1"
    cameras = run.wait_until(lambda camera: camera["state"] == "live" and 25 < (camera["rate"] or 0) < 35)
    assert [camera["name"] for camera in cameras] == ["cam0", "cam1", "cam2", "cam3"]
    assert all(camera["frames"] > 0 and camera["skew"] is not None for camera in cameras)
    first = run.request("/picture?camera=3")
    assert Image.open(io.BytesIO(first.body)).size == (160, 120)
    info = json.loads(first.headers["Picture-Info"])
    assert np.sum(info["histogram"]) == 160 * 120
    deadline = time.monotonic() + PATIENCE
    while run.request("/picture?camera=3").body == first.body:
        assert time.monotonic() < deadline
    run.interrupt()


@pytest.mark.parametrize(
    "address", ["http", "65536", "-1", "127.0.0.1", "127.0.0.1:", ":80", "::1:80", "[::1"]
)
def test_a_bad_address_is_refused(address):
    refused(*LIVE, f"--preview={address}", mentions=["--preview", address, "[HOST:]PORT"])


def test_a_busy_port_is_refused_and_free_again_after_its_run(preview):
    first = preview(*LIVE)
    refused(*LIVE, "-o", "out", "--preview", first.port, mentions=[first.port, "in use"])
    with first.connect():
        first.interrupt()
    assert preview(*LIVE, address=f"127.0.0.1:{first.port}").request("/").status == 200


def test_the_server_only_reads_and_only_its_page(preview):
    Path("secret.txt").write_text("secret")
    run = preview(*LIVE)
    page = run.request("/")
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none';")
    assert set(re.findall("'(.*?)'", policy)) == {"none", "self", "script"}
    head = run.request("/", "HEAD")
    assert (head.status, head.body, int(head.headers["Content-Length"])) == (200, b"", len(page.body))
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert run.request("/status", method).status == 405
    for path in (
        "/secret.txt",
        f"/../{Path.cwd().name}/secret.txt",
        "/%2e/secret.txt",
        f"/{Path.cwd()}/secret.txt",
    ):
        assert run.request(path).status == 404
    run.interrupt()


def test_every_request_needs_the_runs_own_secret(preview):
    run, other = preview(*LIVE), preview(*LIVE)
    assert re.fullmatch("[0-9a-f]{32}", run.secret)
    run.wait_until(lambda camera: camera["serial"])
    for path in (
        "/",
        "/main.js",
        "/status",
        "/picture?camera=0",
        "/window?camera=0&x=0&y=0&width=8&height=8",
    ):
        answer = run.request(path)
        assert (answer.status, answer.headers["Referrer-Policy"]) == (200, "no-referrer")
        for prefix in ("", f"/{other.secret}"):
            refusal = run.request(path, prefix=prefix)
            assert refusal.status == 403
            assert run.secret not in f"{refusal.headers}{refusal.body}"
    assert run.secret not in json.dumps(run.interrupt().report)


@pytest.mark.parametrize("secret", ["short", "x" * 65, "a/path/is/no/secret"])
def test_a_chosen_secret_must_be_long_and_plain(monkeypatch, secret):
    monkeypatch.setenv("RIGPIPE_PREVIEW_SECRET", secret)
    refused(*LIVE, "--preview", 0, mentions=["RIGPIPE_PREVIEW_SECRET", "16 to 64"])


def test_a_foreign_host_header_is_refused(preview):
    run = preview(*LIVE)
    for path in ("/", "/status", "/picture?camera=0"):
        assert run.request(path, headers={"Host": f"site.example:{run.port}"}).status == 403
    assert run.request("/status", headers={"Host": "localhost:9000"}).status == 200
    with run.connect() as client:
        client.sendall(f"GET /{run.secret}/status HTTP/1.0\r\n\r\n".encode())
        assert b" 403 " in client.recv(32)
    run.interrupt()


def test_connections_are_bounded_and_idle_ones_closed(preview):
    run = preview(*LIVE)
    with ExitStack() as clients:
        start = time.monotonic()
        idle = [clients.enter_context(run.connect()) for _ in range(CONNECTION_LIMIT + 8)]
        assert run.request("/status").status == 200
        assert time.monotonic() - start > 3, "it did not have to wait for a free connection"
        assert idle[0].recv(1) == b""
    run.interrupt()


def test_a_stuck_client_delays_neither_the_run_nor_its_end(preview):
    run = preview("synthetic:1", "--fps", 10, "--size", "320x240", "--frames", 40)
    run.wait_until(lambda camera: camera["serial"])
    with run.connect() as never_reads, run.connect() as never_finishes:
        # The answers are many times what the sockets can hold.
        never_reads.sendall(
            f"GET /{run.secret}/picture?camera=0 HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 1000
        )
        never_finishes.sendall(b"GET / HTTP/1.1\r\nHo")
        run.wait_until(lambda camera: camera["frames"] >= 20)
        result = finish(run.process)
    result.assert_counts(sets=40, frames_dropped=0)
    assert result.report["seconds"] < 6
