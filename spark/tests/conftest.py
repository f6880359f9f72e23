import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

import cluster


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory) -> str:
    """Is $KEYDIFF, which is built first if it is not set."""
    if "KEYDIFF" not in os.environ:
        built = tmp_path_factory.mktemp("bin") / "keydiff"
        subprocess.run(
            ["go", "build", "-o", built, "./cmd/keydiff"], cwd=Path(__file__).parents[2], check=True
        )
        os.environ["KEYDIFF"] = str(built)
    return os.environ["KEYDIFF"]


@pytest.fixture(scope="session")
def spark(binary: str, tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    session = cluster.start(2, 1, 1024, str(tmp_path_factory.mktemp("spark")))
    yield session
    session.stop()
