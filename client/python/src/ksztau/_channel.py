"""Calls to the server, with its failures as exceptions."""

import contextlib
import functools
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import grpc

from . import _errors
from ._api import SERVICE, Message, message, message_class

_OWN_NAME = "ksztau-server"
_OPTIONS = {
    "grpc.max_receive_message_length": 65 << 20,
    "grpc.keepalive_time_ms": 60_000,
    "grpc.http2.max_pings_without_data": 0,
    # A cluster's http_proxy would capture even localhost.
    "grpc.enable_http_proxy": 0,
    # A new channel must not inherit an old one's failure to connect.
    "grpc.use_local_subchannel_pool": 1,
}
_PATIENCE_S = 300
_ERRORS = {
    grpc.StatusCode.INVALID_ARGUMENT: _errors.InvalidInput,
    grpc.StatusCode.NOT_FOUND: _errors.NotFound,
    grpc.StatusCode.ALREADY_EXISTS: _errors.AlreadyExists,
    grpc.StatusCode.FAILED_PRECONDITION: _errors.WrongState,
    grpc.StatusCode.RESOURCE_EXHAUSTED: _errors.Exhausted,
}


def default_file() -> Path:
    data_home = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(os.environ.get("KSZTAU_CONNECTION") or data_home / "ksztau/client.toml")


def _read_connection(file: Path) -> dict[str, str]:
    try:
        found = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise _errors.Unreachable(
            f"there is no {file}; start ksztau-server, or name its client.toml in connect() or "
            "KSZTAU_CONNECTION"
        ) from None
    except (OSError, ValueError):
        # The parser's description can quote the token.
        raise _errors.InvalidInput(f"{file} cannot be read as TOML") from None
    connection = {"server_name": _OWN_NAME} | {k: v for k, v in found.items() if isinstance(v, str)}
    pinned = connection["server_name"] == _OWN_NAME
    for key in ("address", "token", "certificate") if pinned else ("address", "token"):
        if not connection.get(key):
            raise _errors.InvalidInput(f"{file} has no {key}; copy it from the server again")
    if not re.fullmatch("[ -~]*", connection["token"]):
        raise _errors.InvalidInput(f"{file}: the token holds a stray character")
    return connection


def _patience(timeout: float | None) -> float:
    return _PATIENCE_S if timeout is None else timeout


@functools.cache
def _first_caller() -> int:
    return os.getpid()


class _Link:
    """A connection, for as long as it works."""

    def __init__(self, file: Path) -> None:
        connection = _read_connection(file)
        self.address = connection["address"]
        self.metadata = (("authorization", f"Bearer {connection['token']}"),)
        options = _OPTIONS | {"grpc.ssl_target_name_override": connection["server_name"]}
        trusted = grpc.ssl_channel_credentials(connection.get("certificate", "").encode() or None)
        self._channel = grpc.secure_channel(self.address, trusted, list(options.items()))

    def method(self, name: str, kind: str) -> Any:
        return getattr(self._channel, kind)(
            f"/{SERVICE.full_name}/{name}",
            request_serializer=message_class(f"{name}Request").SerializeToString,
            response_deserializer=message_class(f"{name}Response").FromString,
        )


class Channel:
    """Reads client.toml again after a failure, so it follows a restart or a new token."""

    def __init__(self, file: Path) -> None:
        self.file = file.expanduser().absolute()
        self._link: _Link | None = None

    def __reduce__(self) -> tuple[type["Channel"], tuple[Path]]:
        return Channel, (self.file,)

    def call(self, method: str, /, timeout: float | None = None, **fields: Any) -> Message:
        request = message(f"{method}Request", **fields)
        with self._linked() as link:
            return link.method(method, "unary_unary")(request, _patience(timeout), link.metadata)

    def calls(
        self, method: str, requests: Iterable[Message], timeout: float | None
    ) -> Iterator[Message]:
        """As `call` for each request. One travels while the server works on the one before."""
        waiting: list[Any] = []
        with self._linked() as link:
            start = link.method(method, "unary_unary").future
            try:
                for request in requests:
                    # Its deadline also runs while the one before is served.
                    patience = _patience(timeout) * (1 + len(waiting))
                    waiting.append(start(request, patience, link.metadata))
                    if len(waiting) > 1:
                        yield waiting[0].result()
                        del waiting[0]
                yield from (call.result() for call in waiting)
            finally:
                for call in waiting:
                    call.cancel()

    def stream(
        self, method: str, /, timeout: float | None = None, **fields: Any
    ) -> Iterator[Message]:
        request = message(f"{method}Request", **fields)
        with self._linked() as link:
            responses = link.method(method, "unary_stream")(request, timeout, link.metadata)
            try:
                yield from responses
            finally:
                responses.cancel()

    def send(self, method: str, requests: Iterable[Message], poison: Message) -> Message:
        """If `requests` raises, sends `poison` so that the server refuses what it has."""
        raised: list[Exception] = []

        # gRPC runs this on another thread, and would only log what it raises.
        def guarded() -> Iterator[Message]:
            try:
                yield from requests
            except Exception as error:
                raised.append(error)
                yield poison

        try:
            with self._linked() as link:
                call = link.method(method, "stream_unary").future(guarded(), None, link.metadata)
                try:
                    return call.result()
                finally:
                    call.cancel()
        except _errors.Error:
            if raised:
                raise raised[0] from None
            raise

    def pages(self, method: str) -> Iterator[Message]:
        token = None
        while token != "":
            page = self.call(method, page_size=100, page_token=token)
            yield page
            token = page.next_page_token

    @contextlib.contextmanager
    def _linked(self) -> Iterator[_Link]:
        # In a fork, gRPC would hang, and break the parent's connections too.
        if _first_caller() != os.getpid():
            raise _errors.Error(
                "gRPC cannot work in a fork of a process that has connected; use threads, or "
                'multiprocessing.get_context("spawn")'
            )
        link = self._link = self._link or _Link(self.file)
        try:
            yield link
        except grpc.RpcError as failure:
            error = self._translate(failure.code(), failure.details() or "", link.address)
            if isinstance(error, _errors.Unreachable):
                self._link = None
            raise error from None

    def _translate(self, code: Any, details: str, address: str) -> _errors.Error:
        server = f"the server at {address}"
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return _errors.DeadlineExceeded(f"{server} did not answer in time")
        if code == grpc.StatusCode.UNAUTHENTICATED:
            return _errors.Unreachable(f"{server} refused the token in {self.file}; copy it again")
        if code == grpc.StatusCode.UNAVAILABLE and re.search(
            "ssl|tls|empty address", details, re.I
        ):
            return _errors.Unreachable(f"{server} does not match {self.file}; copy it again")
        if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            return _errors.Unreachable(f"{server} has stopped or cannot be reached")
        # The server's advice names the command line's flags.
        advice = re.sub(r"(?<=with )--([a-z-]+)", lambda m: m[1].replace("-", "_") + "=", details)
        return _ERRORS.get(code, _errors.Error)(advice)
