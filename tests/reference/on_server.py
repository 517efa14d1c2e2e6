"""Datasets and models that are made only if the server does not have them."""

import ksztau


def _found_or_made(find, make, name):
    try:
        return find(name)
    except ksztau.NotFound:
        return make()


def dataset(client, name, **options):
    return _found_or_made(client.dataset, lambda: client.simulate(name, **options).wait(), name)


def observed(client, name, parent, **options):
    return _found_or_made(
        client.dataset, lambda: client.observe(name, parent, **options).wait(), name
    )


def imported(client, name, arguments):
    return _found_or_made(client.dataset, lambda: client.import_dataset(name, **arguments()), name)


def model(client, name, maps, **options):
    return _found_or_made(client.model, lambda: client.train(name, maps, **options).wait(), name)


def builtin_maps(client):
    return dataset(client, "builtin-maps", preset="full", count=104, maps_per_box=2, seed=101)
