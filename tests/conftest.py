import os

import hypothesis
import pytest
from helpers import write_dataset

import vidalign

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("unseen"), videos=6, seed=1)


@pytest.fixture(scope="session")
def records(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    vidalign.convert(folder, features=data["features"], steps=data["steps"], fps=4)
    return folder


@pytest.fixture(scope="session")
def run(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    vidalign.train(records, folder, epochs=80)
    return folder
