"""Writes small, whole files for the fuzzer to start from. Usage: seeds.py FOLDER"""

import os
import sys
from pathlib import Path

import numpy as np
from astropy.io import fits

os.chdir(sys.argv[1])
maps = np.ones((2, 16, 16), np.float32)
np.savez("plain.npz", maps=maps, tau=[0.05])
np.savez_compressed("packed.npz", maps=maps)
header = {"CTYPE1": "RA---CAR", "CDELT1": -0.1, "CDELT2": 0.1, "CRPIX2": 8, "BUNIT": "uK"}
fits.writeto("maps.fits", maps, fits.Header(header), overwrite=True)
Path("labels").write_text('# title\nfile,index,tau,seed,note\na,0,0.05,7,"x, y"\nb,0,6e-2,8,1\n')
Path("parameters").write_text("zbar;k0\n8,0;1D0\n")
Path("space").write_text('lr = {log = [1e-3, 1e-2]}\nhead = {choice = ["8", "8,8"]}\n')
