"""Files as h5py, astropy, pixell and NumPy write them, through the command line."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from astropy.io import fits
from pixell import enmap
from test_predict import patch

FLAGS = ("--units", "dT/T", "--field-deg", "16.29")


def write_hdf5(name, **datasets):
    with h5py.File(name, "w") as file:
        for key, values in datasets.items():
            file.create_dataset(
                key.replace("__", "/"), data=values, compression="gzip" if np.ndim(values) else None
            )


def header(side, field_deg, **more):
    step = field_deg / side
    return fits.Header(
        {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CDELT1": -step, "CDELT2": step} | more
    )


def test_each_form_of_a_map_gives_one_tau(server, client, maps, sky, here):
    one, field = maps.ksz_maps[0], maps.field_deg
    other, double = maps.ksz_maps[1], one.astype(float)
    np.save("plain.npy", one)
    np.savez("plain.npz", tau=[0.05], pixels=one[None])
    np.savez_compressed("two.npz", a=other, b=np.asfortranarray(one.astype(">f8")))
    write_hdf5("authors.h5", ksz_maps=one[None], tau_values=[0.05])
    write_hdf5("other.h5", deep__down=one, ell=np.arange(100.0))
    fits.writeto("bare [1].fits", one)
    fits.writeto("packed.fits.gz", double[None, None])
    fits.HDUList(
        [fits.PrimaryHDU(), fits.ImageHDU(other, name="NOISE"), fits.ImageHDU(one, name="KSZ")]
    ).writeto("two.fits")
    fits.HDUList(
        [fits.PrimaryHDU(), fits.CompImageHDU(one, compression_type="GZIP_1", quantize_level=0)]
    ).writeto("tiled.fits")
    cube = np.stack([one, other, other])[:, None]
    fits.writeto("stokes.fits", cube, fits.Header({"CTYPE3": "FREQ", "CTYPE4": "STOKES"}))
    fits.writeto("mpc.fits", one, fits.Header({"CDELT1": 62, "CDELT2": 62, "CUNIT1": "Mpc"}))
    silent = [
        "stokes.fits",
        "mpc.fits",
        "plain.npy",
        "plain.npz",
        "two.npz:/b",
        "authors.h5",
        "other.h5",
        "bare [1].fits",
        "packed.fits.gz",
        "two.fits:/ksz",
        "two.fits:/2",
        "tiled.fits",
    ]

    enmap.write_map("pixell.fits", patch(one, field))
    enmap.write_map("tqu.fits", patch(np.stack([one, other, other]), field))

    write_hdf5("run.h5", data__ksz_map=double, header__theta_max_ksz=np.radians(field))
    fits.writeto("uk.fits", double * 2.7255e6, header(32, field, BUNIT="uK_CMB"))
    fits.writeto(
        "arcmin.fits",
        double * 2.7255,
        header(32, 60 * field, BUNIT="K", CUNIT1="arcmin", CUNIT2="arcmin"),
    )
    turned = {"CD1_1": -0.6, "CD1_2": 0.8, "CD2_1": 0.8, "CD2_2": 0.6}
    fits.writeto(
        "turned.fits",
        one,
        fits.Header({k: v * field / 32 for k, v in turned.items()} | {"BUNIT": "dT/T"}),
    )

    expected = pytest.approx(client.predict(one, **sky).tau, abs=1e-7)
    for files, flags in [
        (silent, FLAGS),
        (["pixell.fits", "tqu.fits"], FLAGS[:2]),
        (["run.h5", "uk.fits", "arcmin.fits", "turned.fits"], ()),
    ]:
        found = server.json("predict", *files, *flags)["predictions"]
        assert [(each["file"], each["tau"]) for each in found] == [
            (name, expected) for name in files
        ]
    assert "only T is used" in server.run("predict", "tqu.fits", *FLAGS).stderr


@pytest.mark.parametrize("suffix", ["npy", "npz", "h5", "fits", "fits.gz"])
def test_each_fault_of_each_form_is_named(server, maps, here, suffix):
    def saved(name, array):
        file = Path(f"{name}.{suffix}")
        writers = {
            "npy": np.save,
            "npz": np.savez,
            "h5": lambda name, a: write_hdf5(name, ksz_maps=a),
        }
        writers.get(suffix, fits.writeto)(file, array)
        return file

    stack = maps.ksz_maps[:4].copy()
    assert "pass --units uK|K|dT/T and --field-deg" in server.refusal(
        "predict", saved("good", stack)
    )
    assert "20 × 32 pixels" in server.refusal("predict", saved("narrow", stack[:, :20]), *FLAGS)
    assert "(H, W)" in server.refusal("predict", saved("deep", stack.reshape(2, 2, 32, 32)), *FLAGS)
    cut = saved("cut", stack)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    assert re.search("cut short|truncated", server.refusal("predict", cut, *FLAGS))
    stack[3, 1, 2] = np.nan
    assert "map 3 has NaN" in server.refusal("predict", saved("nan", stack), *FLAGS)


def test_what_is_ambiguous_or_not_a_flat_patch_is_refused(server, maps, here):
    one = maps.ksz_maps[0]
    np.savez("two.npz", a=one, b=one)
    assert "choose one as FILE:/a" in server.refusal("predict", "two.npz", *FLAGS)
    fits.HDUList([fits.PrimaryHDU(one), fits.ImageHDU(one, name="NOISE")]).writeto("two.fits")
    assert "choose one as FILE:/0" in server.refusal("predict", "two.fits", *FLAGS)
    enmap.write_map("south.fits", patch(one, maps.field_deg, dec_deg=-40))
    assert "square ones" in server.refusal("predict", "south.fits", *FLAGS)
    enmap.write_map("cea.fits", patch(one, maps.field_deg, dec_deg=-30, proj="cea"))
    fits.writeto("far.fits", one, header(32, maps.field_deg, CRPIX1=90, CRPIX2=16))
    for name in ("cea.fits", "far.fits"):
        assert "pass --field-deg" in server.refusal("predict", name, *FLAGS[:2])
    first = fits.PrimaryHDU(header=fits.Header({"BUNIT": "mK"}))
    fits.HDUList([first, fits.ImageHDU(one)]).writeto("mk.fits")
    write_hdf5("k.h5", ksz_maps=one)
    with h5py.File("k.h5", "a") as file:
        file.attrs["units"] = "K"
    for name in ("mk.fits", "k.h5"):
        assert "--units contradicts" in server.refusal("predict", name, *FLAGS)
    table = fits.BinTableHDU(np.zeros(12, [("T", "f4")]), fits.Header({"PIXTYPE": "HEALPIX"}))
    table.writeto("sphere.fits")
    assert "HEALPix" in server.refusal("predict", "sphere.fits", *FLAGS)

    np.savez("flipped.npz", one)
    damaged = bytearray(Path("flipped.npz").read_bytes())
    damaged[2000] ^= 1
    Path("flipped.npz").write_bytes(damaged)
    assert "damaged" in server.refusal("predict", "flipped.npz", *FLAGS)


def test_labels_come_from_a_table_or_from_beside_a_run(server, client, maps, here):
    for i in range(3):
        Path(f"run{i}").mkdir()
        write_hdf5(
            f"run{i}/obs.h5",
            data__ksz_map=maps.ksz_maps[i].astype(float),
            header__theta_max_ksz=np.radians(16.29),
        )
        write_hdf5(f"run{i}/pk_arrays.hdf5", header__tau=maps.tau[i])
    runs = [f"run{i}/obs.h5" for i in range(3)]
    server.json("dataset", "import", "runs", *runs)
    stored = client.read_dataset("runs")
    assert stored.tau.tolist() == maps.tau[:3].tolist()
    np.testing.assert_array_equal(stored.ksz_maps, maps.ksz_maps[:3])

    Path("tau.csv").write_text(
        "file,tau,seed\nrun2/obs.h5,0.07,5\nrun0/obs.h5,0.05,5\nrun1/obs.h5,0.06,6\n"
    )
    assert (
        server.json("dataset", "import", "relabelled", *runs, "--labels", "tau.csv")[
            "imported_boxes"
        ]
        == 2
    )
    assert client.read_dataset("relabelled").tau.tolist() == [0.05, 0.06, 0.07]

    Path("run0/second.h5").write_bytes(Path(runs[1]).read_bytes())
    assert "has one τ" in server.refusal("dataset", "import", "x", runs[0], "run0/second.h5")
    np.save("bare.npy", maps.ksz_maps[0])
    assert "--labels" in server.refusal("dataset", "import", "x", "bare.npy", *FLAGS)
