import ksztau
import numpy as np
import pytest
from ksztau import figures, plot


@pytest.fixture(autouse=True)
def without_windows():
    figures.plt.switch_backend("agg")
    yield
    figures.plt.close("all")


def test_one_command_saves_every_figure(server, client, here):
    space = {
        "lr": {"log": (1e-4, 1e-2)},
        "head": {"integer": (8, 16), "count": 2},
        "linear_path": {"choice": [True, False]},
    }
    sweep = client.sweep(
        "swept",
        "maps",
        recipe="spectrum",
        trials=3,
        space=space,
        prune_after=2,
        settings={"epochs": 4},
    ).wait()
    assert {trial.state for trial in sweep.trials} == {"finished", "pruned"}
    assert plot.main(["--model", "swept", "--connection", str(server.file)]) == 0
    assert sorted(file.stem for file in (here / "figures").glob("*.png")) == [
        "maps-band-powers",
        "maps-ionization",
        "maps-map",
        "swept-v1-loss",
        "swept-v1-on-maps-coverage",
        "swept-v1-on-maps-tau",
        "swept-v1-sweep",
    ]
    assert plot.main(["--model", "absent", "--connection", str(server.file)]) == 2


def test_a_map_is_drawn_in_microkelvin(maps):
    image = figures.sky_map(maps, 3).axes[0].images[0]
    np.testing.assert_allclose(image.get_array(), maps.ksz_maps[3] * 2.7255e6)
    with pytest.raises(ksztau.InvalidInput, match="bands=True"):
        figures.band_powers(maps)


def test_error_bars_that_are_too_wide_cover_too_much():
    errors = np.random.default_rng(1).normal(size=4000)
    scores = ksztau.Scores(
        index=None, true_tau=0 * errors, tau=errors, sigma=2 + 0 * errors, out_of_distribution=None
    )
    stated, inside = figures.coverage(scores).axes[0].lines[-1].get_data()
    assert np.interp(0.6827, stated, inside) == pytest.approx(0.9545, abs=0.01)
