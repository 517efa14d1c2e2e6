"""Credentials, the standard services, metrics and settings."""

import contextlib
import json
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import grpc
import ksztau
import pytest
from harness import Server, eventually
from ksztau._api import SERVICE


def grpcurl(server, *words, token=None):
    connection = server.connection()
    certificate = server.data / "server.crt"
    header = ["-H", f"authorization: Bearer {token}"] if token else []
    command = [
        "grpcurl",
        "-cacert",
        certificate,
        "-authority",
        "ksztau-server",
        *header,
        connection["address"],
        *words,
    ]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_call_but_health_needs_the_token(server):
    connection = server.connection()
    token = connection["token"]
    services = grpcurl(server, "list", token=token).stdout.split()
    methods = [
        m
        for service in services
        for m in grpcurl(server, "list", service, token=token).stdout.split()
    ]
    assert {method.full_name for method in SERVICE.methods} < set(methods)
    assert any("ServerReflection" in method for method in methods)

    options = [("grpc.ssl_target_name_override", "ksztau-server"), ("grpc.enable_http_proxy", 0)]
    trusted = grpc.ssl_channel_credentials(connection["certificate"].encode())
    with grpc.secure_channel(connection["address"], trusted, options) as channel:
        for method in methods:
            if method.startswith("grpc.health."):
                continue
            call = channel.stream_stream("/{}/{}".format(*method.rsplit(".", 1)))
            for wrong in (None, "", token[:-1], token + "0", "0" * len(token)):
                metadata = [] if wrong is None else [("authorization", f"Bearer {wrong}")]
                assert call(iter([b""]), 30, metadata).code() == grpc.StatusCode.UNAUTHENTICATED, (
                    method
                )
        serving = b"\x08\x01"
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"", 30) == serving


def test_grpcurl_calls_the_service(server):
    outcome = grpcurl(
        server, "ksztau.v1.KsztauService/GetStatus", token=server.connection()["token"]
    )
    assert json.loads(outcome.stdout)["cores"] == server.client.status().cores


def test_a_new_token_shuts_out_the_old_one_and_neither_is_logged(tmp_path):
    with Server(tmp_path) as server:
        old = server.connection()["token"]
        (tmp_path / "old.toml").write_text(server.file.read_text())
        job = server.client.simulate("maps", grid=32, count=1)
        server.process.send_signal(signal.SIGUSR1)
        eventually(lambda: server.connection()["token"] != old)
        new = server.connection()["token"]
        with pytest.raises(ksztau.Unreachable, match="refused the token"):
            ksztau.connect(tmp_path / "old.toml")
        server.stop()
        server.start()
        assert server.connection()["token"] == new
        job = server.client.job(job.id)
        job.wait()
        assert not re.search(f"{old}|{new}|PRIVATE", server.log.read_text() + job.logs())


def test_a_certificate_of_ones_own(here):
    def openssl(words):
        common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        subprocess.run(
            ["openssl", *common.split(), *words.split()], check=True, capture_output=True
        )

    openssl("-subj /CN=group -keyout ca.key -out ca.crt")
    openssl(
        "-subj /CN=gpu -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:*.lab.example "
        "-keyout gpu.key -out gpu.crt"
    )
    Path("all.pem").write_text(
        "".join(Path(name).read_text() for name in ("gpu.key", "gpu.crt", "ca.crt"))
    )
    with Server(here, "--certificate", "all.pem", "--key", "all.pem") as server:
        assert server.json("status")["datasets"] == 0
        assert server.connection()["certificate"] == Path("ca.crt").read_text()
    with pytest.raises(AssertionError, match="is not for ca.key"):
        Server(here, "--certificate", "gpu.crt", "--key", "ca.key").start()
    # Without its root, the usual authorities would have to vouch for it.
    with pytest.raises(ksztau.Unreachable, match="does not match"), contextlib.ExitStack() as stack:
        server = Server(here, "--certificate", "gpu.crt", "--key", "gpu.key")
        stack.callback(server.stop)
        server.start()


def test_settings_from_a_file_yield_to_flags_and_turn_on_metrics(tmp_path):
    config = tmp_path / "server.toml"
    config.write_bytes(b'\xef\xbb\xbfcores = 7\r\nmemory_gib = 1.5\r\nmetrics = "127.0.0.1:0"\r\n')
    with Server(tmp_path, "--config", config, "--cores", "3") as server:
        status = server.client.status()
        assert (status.cores, status.memory_bytes) == (3, 3 << 29)
        with pytest.raises(ksztau.NotFound):
            server.client.dataset("absent")
        port = re.search(r"metrics are at port (\d+)", server.log.read_text())[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = direct.open(f"http://127.0.0.1:{port}/metrics").read().decode()
    assert 'ksztau_calls_total{code="NOT_FOUND",method="GetDataset"} 1\n' in text
    assert 'ksztau_call_seconds_count{method="GetStatus"} 2\n' in text
    assert "ksztau_queued_jobs 0\n" in text
    for contents, cause in [
        ("core = 2", 'no setting "core"'),
        ("cores = 0", "not in range"),
        ("cores 2", "line 1"),
    ]:
        config.write_text(contents)
        with pytest.raises(AssertionError, match=cause):
            Server(tmp_path, "--config", config).start()


def test_sigterm_ends_watchers_and_workers(tmp_path):
    with Server(tmp_path) as server:
        job = server.client.simulate("long", grid=64, count=50_000)
        watcher = subprocess.Popen(server.words("job", "watch", job.id), stderr=subprocess.DEVNULL)
        eventually(lambda: job.status().progress.done > 0)
        assert server.stop() == 0
        assert watcher.wait(60) == 3
        assert server.workers() == []
