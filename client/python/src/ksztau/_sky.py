"""Turns users' arrays into patches of sky. Units and fields are never guessed."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._api import choice
from ._errors import InvalidInput, MapWarning

# Short messages let other users' calls in between.
BYTES_PER_MESSAGE = 2 << 20
_MAX_SIDE = 4096
# These keep the steps' scale near their reference point, and others need not.
_ZENITHAL = {"ARC", "SIN", "STG", "TAN", "ZEA"}
_NEAR_DEG = 3
_UNITS = {"uk": "microkelvin", "k": "kelvin", "dt/t": "fraction"}


@dataclass(frozen=True)
class Sky:
    height: int
    width: int
    units: int
    field_deg: float


def same_field(a: float, b: float) -> bool:
    """As far as people write them: 16.3° stands for 16.286°."""
    return math.isclose(a, b, rel_tol=0.003)


def _parse_units(text: str) -> int:
    plain = re.sub("µ|μ|mu|micro", "u", text.lower()).replace("kelvin", "k")
    plain = re.sub("cmb|[_ ]", "", re.sub("δ|delta", "d", plain))
    if plain not in _UNITS:
        raise InvalidInput(f'the units must be "uK", "K" or "dT/T", not {text!r}')
    return choice("Units", "units", _UNITS[plain])


def _units(array: Any, given: str | None) -> int:
    # An astropy Quantity has a unit, and an exported dataset in h5py an attribute.
    stated = getattr(array, "unit", "") or getattr(array, "attrs", {}).get("units", "")
    stated = stated.decode() if isinstance(stated, bytes) else str(stated)
    found = {_parse_units(str(text)) for text in (stated, given) if text}
    if not found:
        raise InvalidInput('the maps do not give their units; pass units="uK", "K" or "dT/T"')
    if len(found) > 1:
        raise InvalidInput(f"the maps' units are {stated!r}, which units={given!r} contradicts")
    return found.pop()


def _field_on_sky(wcs: Any, shape: tuple[int, ...]) -> float | None:
    across, up = np.hypot(*wcs.pixel_scale_matrix[:2, :2])
    if 1 in (across, up):  # The default, which means that none is given.
        return None
    offsets_deg = ((np.array(shape[::-1]) + 1) / 2 - wcs.wcs.crpix[:2]) * up
    projection = wcs.wcs.ctype[0][5:8] if wcs.wcs.ctype[0][4:5] == "-" else ""
    if projection == "CAR":
        # Columns close up away from the projection's equator.
        across *= math.cos(math.radians(offsets_deg[1]))
    elif projection and (projection not in _ZENITHAL or np.hypot(*offsets_deg) > _NEAR_DEG):
        return None
    if not same_field(across, up):
        raise InvalidInput(
            f"the map's pixels are {60 * across:.4g}′ × {60 * up:.4g}′ on the sky; resample it to "
            "square ones"
        )
    return float(up * shape[0])


def _field_deg(array: Any, shape: tuple[int, ...], given: float | None) -> float:
    if hasattr(array, "wcs"):
        stated = _field_on_sky(array.wcs, shape)
    else:
        stated = getattr(array, "attrs", {}).get("field_deg")
    if stated is None:
        if given is None:
            raise InvalidInput("the maps do not give their field of view; pass field_deg")
        return given
    if given is not None and not same_field(stated, given):
        raise InvalidInput(f"the maps are {stated:.4g}° across, but field_deg says {given:.4g}°")
    return float(stated)


class Patches:
    """One map, or any stack or iterable of them, read a map at a time."""

    def __init__(self, maps: Any, units: str | None, field_deg: float | None) -> None:
        if isinstance(maps, str | bytes) or not isinstance(maps, Iterable):
            raise InvalidInput(
                f"maps must be an array or a sequence of them, not a {type(maps).__name__}"
            )
        self._maps: Any = maps
        shape = getattr(maps, "shape", None)
        if shape is not None and len(shape) not in (2, 3):
            raise InvalidInput(f"the shape is {shape}, but a map is (H, W) and a stack (N, H, W)")
        self.single = shape is not None and (len(shape) == 2 or _is_tqu(maps))
        self._is_array = shape is not None
        self._units = units
        self._field_deg = field_deg

    def count(self) -> int | None:
        return 1 if self.single else len(self._maps) if hasattr(self._maps, "__len__") else None

    def __iter__(self) -> Iterator[tuple[Sky, bytes]]:
        for index, one in enumerate([self._maps] if self.single else self._maps):
            pixels = _pixels(one, index)
            height, width = pixels.shape
            described = self._maps if self._is_array else one
            sky = Sky(
                height,
                width,
                _units(described, self._units),
                _field_deg(described, pixels.shape, self._field_deg),
            )
            yield sky, pixels.tobytes()


def _is_tqu(array: Any) -> bool:
    return hasattr(array, "wcs") and array.ndim == 3 and len(array) == 3


def _pixels(one: Any, index: int) -> NDArray[np.float32]:
    if _is_tqu(one):
        warnings.warn("the planes are taken as T, Q and U, and only T is used", MapWarning, 4)
        one = one[0]
    shape = np.shape(one)
    if len(shape) != 2 or not 0 < min(shape) <= max(shape) <= _MAX_SIDE:
        raise InvalidInput(
            f"map {index} has the shape {shape}, not (H, W) of 1 to {_MAX_SIDE} each"
        )
    if np.ma.is_masked(one):
        raise InvalidInput(f"map {index} has masked pixels")
    pixels = np.asarray(one)
    if pixels.dtype.kind != "f":
        raise InvalidInput(f"map {index} holds {pixels.dtype}, not floating-point numbers")
    return pixels.astype("<f4", copy=False)
