"""Compares z_re with the zreion package's, on the same density field."""

import subprocess
import sys

import numpy as np
import zreion

ZBAR, ALPHA, K0, B0 = 8.2, 0.6, 0.4, 0.5
TOLERANCE = 1e-4


def main():
    worst = 0.0
    # The first has the paper's cell size.
    for n, box_mpc_h in ((128, 250), (100, 2000)):
        command = ["zreion_fields", *map(str, (n, box_mpc_h, ZBAR, ALPHA, K0, B0))]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        density, ours = np.frombuffer(output, "f4").reshape(2, n, n, n).astype("f8")
        # Not apply_zreion_fast, which ignores b0.
        theirs = zreion.apply_zreion(density, ZBAR, ALPHA, K0, box_mpc_h, b0=B0)
        difference = np.abs(ours - theirs).max()
        print(f"{n}³: std z_re {theirs.std():.3f}, largest difference {difference:.1e}")
        worst = max(worst, difference)
    return 0 if worst < TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
