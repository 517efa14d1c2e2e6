"""Times a whole 256³ map beside 21cmFAST's initial conditions and one 2LPT field.

Usage: against_21cmfast.py THREADS
"""

import statistics
import subprocess
import sys
import tempfile
import time

import py21cmfast

CELLS = 256
BOX_MPC = 2000 / 0.673212


def peer_seconds(threads, seed):
    grid = {"HII_DIM": CELLS, "DIM": CELLS, "BOX_LEN": BOX_MPC}
    options = {**grid, "N_THREADS": threads, "USE_2LPT": True, "USE_INTERPOLATION_TABLES": True}
    with tempfile.TemporaryDirectory() as folder:
        uncached = {"write": False, "regenerate": True, "direc": folder}
        start = time.perf_counter()
        initial = py21cmfast.initial_conditions(user_params=options, random_seed=seed, **uncached)
        py21cmfast.perturb_field(redshift=8, init_boxes=initial, **uncached)
        return time.perf_counter() - start


def main():
    threads = int(sys.argv[1])
    peer = statistics.median(peer_seconds(threads, seed) for seed in (1, 2, 3))
    table = subprocess.check_output(["simulator_bench", str(threads), str(CELLS)], text=True)
    ours = float(table.splitlines()[1].split()[1])
    print(f"21cmFAST {py21cmfast.__version__}: {peer:.2f} s; ksztau: {ours:.3f} s")
    print(f"{peer / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
