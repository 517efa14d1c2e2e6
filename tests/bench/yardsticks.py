"""The seconds that a feature is compared with: a floor, or the same work in NumPy and SciPy."""

import functools
import os
import time

import numpy as np
import scipy.fft

CORES = len(os.sched_getaffinity(0))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_seconds(work):
    return min(seconds(work) for _ in range(5))


def noise(*shape):
    return np.random.default_rng(1).standard_normal(shape, np.float32)


@functools.cache
def peak_flops():
    """Of a large matrix product in fp32. A recipe that uses bf16 can beat it."""
    matrix = noise(2048, 2048)
    return 2 * len(matrix) ** 3 / best_seconds(lambda: matrix @ matrix)


def disk(folder, size):
    """Writing so many bytes, and syncing them."""
    block = noise(1 << 18).tobytes()

    def write():
        with (folder / "floor").open("wb", buffering=0) as file:
            file.writelines([block] * (size // len(block)))
            os.fsync(file.fileno())

    spent = seconds(write)
    (folder / "floor").unlink()
    return spent


def transforms(grid):
    """The fifteen 3-D transforms of a plain 2LPT and zreion, without all that lies between."""
    cube = noise(grid, grid, grid)
    return 15 * best_seconds(lambda: scipy.fft.rfftn(cube, workers=CORES))


def band_powers(side):
    """One map's, which is all that `spectrum` and `ridge` take from it."""
    one = noise(side, side)
    radius = np.hypot(*np.indices(one.shape))
    bands = np.digitize(radius, np.geomspace(3, side, 24)).ravel()
    return best_seconds(lambda: np.bincount(bands, scipy.fft.dctn(one, workers=CORES).ravel() ** 2))


def telescope(side):
    """One map's beam and Gaussian sky."""
    one, beam, amplitude = noise(side, side), noise(side, side), noise(side, side // 2 + 1)

    def observe():
        sky = scipy.fft.irfft2(scipy.fft.rfft2(noise(side, side)) * amplitude)
        return scipy.fft.idctn(scipy.fft.dctn(one) * beam) + sky

    with scipy.fft.set_workers(CORES):
        return best_seconds(observe)


def swin(settings, side):
    """For each block of a model's transformer, its products for one image at the peak rate."""
    across = -(-(int(settings["resize"]) or side) // int(settings["patch"]))
    width, window = int(settings["width"]), int(settings["window"])
    blocks = []
    for depth in map(int, settings["depths"].split(",")):
        flops = 2 * across**2 * width * (12 * width + 2 * min(window, across) ** 2)
        blocks += [flops / peak_flops()] * depth
        across, width = -(-across // 2), 2 * width
    return blocks
