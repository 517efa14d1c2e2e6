"""Models and pretrained weights as files."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from ._api import Message, message
from ._channel import Channel
from ._errors import AlreadyExists, InvalidInput

_MAX_BYTES = 2 << 30


def _sha256(path: Path) -> str:
    if not path.is_file():
        raise InvalidInput(f"{path} is not a file")
    if path.stat().st_size > _MAX_BYTES:
        raise InvalidInput(f"{path}: it may have at most 2 GiB")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _parts(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield b""
        yield from iter(lambda: file.read(1 << 20), b"")


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "model.safetensors"))
    except Exception as error:
        raise InvalidInput(f"{name!r} is no file, and cannot be had from Hugging Face") from error


def send_weights(channel: Channel, source: str) -> dict[str, str]:
    """From a file, a folder or Hugging Face, unless the server has them. Gives their Weights."""
    path = Path(source).expanduser()
    if path.exists():
        path = path / "model.safetensors" if path.is_dir() else path
        source = path.name  # The rest of the path is the user's own affair.
    else:
        path = _download(source)
    sha256 = _sha256(path)
    if not channel.call("HasWeights", sha256=sha256).present:
        requests = (message("PutWeightsRequest", part=part, sha256=sha256) for part in _parts(path))
        channel.send("PutWeights", requests, poison=message("PutWeightsRequest", part=b"!"))
    return {"source": source, "sha256": sha256}


def import_model(channel: Channel, name: str, path: Path) -> Message:
    spec = {"name": name, "sha256": _sha256(path)}
    requests = (message("ImportModelRequest", spec=spec, part=part) for part in _parts(path))
    return channel.send("ImportModel", requests, poison=message("ImportModelRequest", part=b"!"))


def export_model(channel: Channel, model: str, path: Path, overwrite: bool) -> None:
    """The file gets its name only once it is whole."""
    if path.exists() and not (overwrite and path.is_file()):
        raise AlreadyExists(f"{path} exists; overwrite=True replaces a regular file")
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.writelines(next.part for next in channel.stream("ExportModel", model=model))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
