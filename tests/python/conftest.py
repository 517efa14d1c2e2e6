import pytest
from harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """With the dataset "maps", and a default model that tells a map from its mirror image."""
    with Server(tmp_path_factory.mktemp("shared")) as running:
        client = running.client
        client.simulate("maps", grid=32, count=120, seed=1).wait()
        settings = {"epochs": 4, "views": 1, "averaged_views": 1}
        client.set_alias("default", client.train("m", "maps", settings=settings).wait())
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture(scope="session")
def maps(client):
    return client.read_dataset("maps")


@pytest.fixture(scope="session")
def sky(maps):
    return {"units": "dT/T", "field_deg": maps.field_deg}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
