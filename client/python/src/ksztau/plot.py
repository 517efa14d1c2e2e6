"""The command ksztau-plot."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from . import Client, Error, Exhausted, JobFailed, Model, Sweep, Unreachable, connect, figures

_MAX_MAPS = 200


def _of_dataset(client: Client, name: str) -> Iterator[tuple[str, Figure]]:
    yield f"{name}-map", figures.sky_map(client.read_dataset(name, limit=1))
    maps = client.read_dataset(name, limit=_MAX_MAPS, pixels=False, bands=True)
    yield f"{name}-band-powers", figures.band_powers(maps)
    if maps.redshift is not None:
        yield f"{name}-ionization", figures.ionization_history(maps)


def _of_model(client: Client, model: Model, dataset: str) -> Iterator[tuple[str, Figure]]:
    name = f"{model.name}-v{model.version}"
    if not model.imported:  # The built-in one has no job at all.
        training = client.job(model.job_id)
        if curve := training.curve():
            yield f"{name}-loss", figures.loss_curves(curve, model.best_epoch)
        if isinstance(result := training.status().result, Sweep):
            yield f"{name}-sweep", figures.sweep(result)
    evaluation = client.evaluate(model, dataset)
    name += f"-on-{evaluation.wait().dataset}"
    scores = evaluation.scores()
    yield f"{name}-tau", figures.predicted_against_true(scores)
    yield f"{name}-coverage", figures.coverage(scores)


def _figures(client: Client, model_name: str | None, dataset: str) -> Iterator[tuple[str, Figure]]:
    if model_name is not None:
        model = client.model(model_name)
        yield from _of_model(client, model, dataset)
        dataset = dataset or model.training["dataset"]
    yield from _of_dataset(client, dataset)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "ksztau-plot", description="Saves the figures of a dataset, or of a model and its maps."
    )
    parser.add_argument("--model", help="its training, and an evaluation that is run now")
    parser.add_argument("--dataset", default="", help="by default the model's own")
    parser.add_argument(
        "--out", default="figures", type=Path, metavar="FOLDER", help="by default figures"
    )
    parser.add_argument("--format", default="png", choices=["png", "pdf", "svg"])
    parser.add_argument("--connection", metavar="FILE", help="the server's client.toml")
    options = parser.parse_args(arguments)
    if options.model is None and not options.dataset:
        parser.error("pass --model, --dataset or both")
    plt.switch_backend("agg")
    try:
        for name, figure in _figures(connect(options.connection), options.model, options.dataset):
            options.out.mkdir(parents=True, exist_ok=True)
            file = options.out / f"{name}.{options.format}"
            figure.savefig(file, dpi=150)
            plt.close(figure)
            print(file)
    except (Error, OSError) as error:
        print(f"ksztau-plot: {error}", file=sys.stderr)
        if isinstance(error, Unreachable):
            return 3
        return 1 if isinstance(error, JobFailed | Exhausted) else 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
