"""The API's messages, built from its descriptors.

Generated code would refuse any runtime older than its generator. deploy/lint.sh --fix writes
api.binpb.
"""

import functools
from importlib import resources
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from ._errors import InvalidInput

Message: TypeAlias = Any

_POOL = descriptor_pool.DescriptorPool()
_FILES = resources.files(__package__).joinpath("api.binpb").read_bytes()
for _file in descriptor_pb2.FileDescriptorSet.FromString(_FILES).file:
    _POOL.Add(_file)

SERVICE = _POOL.FindServiceByName("ksztau.v1.KsztauService")


@functools.cache
def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"ksztau.v1.{name}"))


def _culprit(kind: Any, fields: dict[str, Any], path: tuple[str, ...] = ()) -> str:
    """The innermost of these fields, found under `path`, that is refused even alone."""
    for key, value in fields.items():
        alone = {key: value}
        for outer in reversed(path):
            alone = {outer: alone}
        try:
            kind(**alone)
        except (TypeError, ValueError):
            return _culprit(kind, value, (*path, key)) if isinstance(value, dict) else key
    return path[-1] if path else "an argument"


def message(type_name: str, /, **fields: Any) -> Message:
    """Fields that are None stay unset."""
    try:
        return message_class(type_name)(**fields)
    except (TypeError, ValueError) as error:
        name = _culprit(message_class(type_name), fields)
        raise InvalidInput(f"{name} has a wrong type or value: {error}") from None


def short_name(value: Any) -> str:
    """JOB_STATE_RUNNING → running. Each enum starts with PREFIX_UNSPECIFIED."""
    return str(value.name[value.type.values[0].name.rindex("_") + 1 :].lower())


def choice(enum: str, argument: str, name: str | None) -> int:
    if name is None:
        return 0
    values = _POOL.FindEnumTypeByName(f"ksztau.v1.{enum}").values[1:]
    numbers: dict[str, int] = {short_name(value): value.number for value in values}
    if name not in numbers:
        raise InvalidInput(f"{argument} takes one of {', '.join(numbers)}, not {name!r}")
    return numbers[name]
