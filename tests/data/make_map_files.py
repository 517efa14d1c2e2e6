"""Writes the files in map_files/ with NumPy and h5py, as users' programs would.

Every readable file holds the same maps: pixel i of map m has the value 1000 m + i.
"""

from pathlib import Path

import h5py
import numpy as np

FOLDER = Path(__file__).parent / "map_files"
MAPS = (1000 * np.arange(3)[:, None] + np.arange(16 * 18)).reshape(3, 16, 18).astype("f4")


def hdf5(name):
    return h5py.File(FOLDER / name, "w")


FOLDER.mkdir(exist_ok=True)
np.save(FOLDER / "one.npy", MAPS[0])
np.save(FOLDER / "stack_big_endian.npy", MAPS.astype(">f8"))
np.save(FOLDER / "stack_fortran.npy", np.asfortranarray(MAPS))
with open(FOLDER / "version_2.npy", "wb") as file:
    np.lib.format.write_array(file, MAPS[0].T.copy().T, version=(2, 0))

with hdf5("authors.h5") as file:
    file["ksz_maps"] = MAPS
    file["tau_values"] = np.array([[0.05], [0.06], [0.07]])
with hdf5("ksz_2lpt.h5") as file:
    file["data/ksz_map"] = MAPS[0].astype("f8")
    file["header/theta_max_ksz"] = 0.28424
with hdf5("compressed.h5") as file:
    maps = file.create_dataset("a/b", data=MAPS.astype(">f4"), compression="gzip", shuffle=True)
    maps.attrs["units"] = np.bytes_("uK")
    maps.attrs["field_deg"] = [16]
    file["ell"] = np.arange(10.0)
    file["a/loop"] = file["a"]
    file["dangling"] = h5py.SoftLink("/nowhere")
with hdf5("several.h5") as file:
    file["first"] = MAPS[0]
    file["first"].attrs["units"] = "µK"
    file["second"] = MAPS[1]
    file["integers"] = MAPS[0].astype("i2")
with hdf5("traps.h5") as file:
    file.create_dataset("huge", (10**6, 10**5, 10**5), "f4", chunks=(1, 16, 16))
    file.create_dataset("unfinished", MAPS.shape, "f4", chunks=(1, 16, 18))[0] = MAPS[0]
    file["link"] = h5py.ExternalLink("several.h5", "/first")
    file.create_dataset("external", MAPS.shape, "f4", external=[("one.npy", 0, MAPS.nbytes)])
    layout = h5py.VirtualLayout(MAPS.shape, "f4")
    layout[:] = h5py.VirtualSource("absent.h5", "maps", MAPS.shape)
    file.create_virtual_dataset("virtual", layout)
