"""Runs the README's and the tutorial's commands as they are written."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from harness import eventually, put_on_path

ROOT = Path(__file__).parents[3]


@pytest.fixture
def newcomer(here, monkeypatch):
    """A checkout, no server and no package. The server gets a free port, and pip a folder."""
    for name in "client", "models":
        Path(name).symlink_to(ROOT / name)
    Path("deploy").mkdir()
    # That one is running this test.
    put_on_path(Path("deploy"), "test.sh", "")
    put_on_path(Path("deploy"), "quickstart.sh", 'exec "$CHECKOUT/deploy/quickstart.sh"')
    Path("bin").mkdir()
    put_on_path(Path("bin"), "ksztau-server", 'exec "$SERVER" --listen 127.0.0.1:0')
    monkeypatch.delenv("KSZTAU_CONNECTION", raising=False)
    for key, value in {
        "CHECKOUT": ROOT,
        "SERVER": shutil.which("ksztau-server"),
        "PATH": f"{here}/bin:{here}/site/bin:{os.environ['PATH']}",
        "PYTHONPATH": sysconfig.get_path("purelib", vars={"base": here / "site"}),
        "XDG_DATA_HOME": here / "share",
        "PIP_PREFIX": here / "site",
        "PIP_NO_INDEX": 1,
        "PIP_NO_DEPS": 1,
        "PIP_NO_BUILD_ISOLATION": 0,  # As pip reads it, this turns isolation off.
    }.items():
        monkeypatch.setenv(key, str(value))
    servers = []
    yield servers
    for server in servers:
        server.terminate()
        server.wait(60)


def follow(page, servers):
    printed = ""
    for language, code in re.findall(
        r"```(sh|python)\n(.*?)\n```", (ROOT / page).read_text(), re.S
    ):
        if code.endswith("&"):
            servers.append(subprocess.Popen(["bash", "-c", f"exec {code[:-1]}"]))
            eventually(Path("share/ksztau/client.toml").exists)
            continue
        program = (
            ["bash", "-ec"] if language == "sh" else [sys.executable, "-Werror::UserWarning", "-c"]
        )
        outcome = subprocess.run([*program, code], capture_output=True, text=True)
        assert outcome.returncode == 0, f"{code}\n{outcome.stderr}"
        printed += outcome.stdout
    print(printed)
    return printed


def test_the_readme(newcomer):
    printed = follow("README.md", newcomer)
    assert len(re.findall(r"unseen.h5 +\d +0\.0\d+ ± 0\.00\d+", printed)) == 8
    [by_command] = re.findall(r"example.fits +0 +(\S+ ± \S+)", printed)
    assert f"τ = {by_command}" in printed


def test_the_tutorial(newcomer):
    printed = follow("docs/tutorial.md", newcomer)
    [by_command] = re.findall(r"map.npy +0 +(\S+ ± \S+)", printed)
    assert re.search(rf"unseen.h5 +0 +{by_command}", printed)
    assert Path("figures/mine-v1-on-unseen-tau.png").exists()
