"""σ(τ) from one `full` field, for each experiment."""

import ksztau
from on_server import builtin_maps, model, observed


def main():
    client = ksztau.connect()
    maps = builtin_maps(client)
    print(f"{'prior':6} {client.read_dataset(maps).tau.std():.4f}")
    for experiment in "so", "s4", "spt3g", "hd":
        seen = observed(client, experiment, maps, experiment=experiment, seed=1)
        trained = model(client, experiment, seen, recipe="ridge", settings={"test_fraction": 0})
        print(f"{experiment:6} {trained.validation_rmse:.4f}, each box left out in turn")


if __name__ == "__main__":
    main()
