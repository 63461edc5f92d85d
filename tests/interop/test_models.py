import gzip
import pickle
import sys
import zlib
from pathlib import PurePath

import pytest

from tests.interop.importing import FIXTURES, imported, refusal
from tests.interop.pmml_models import document, leaf
from treetrace.interop.models import is_model

PICKLE = pickle.dumps({"a": 1})


@pytest.mark.parametrize(
    ("data", "file"),
    [
        (PICKLE, "model.pkl"),
        (gzip.compress(PICKLE), "model.joblib"),
        (zlib.compress(PICKLE), "model.bin"),
        (PICKLE, "model.skops"),
    ],
)
def test_a_pickle_is_refused_with_the_way_to_save_it(data, file):
    assert 'skops.io.dump(model, "model.skops")' in refusal(data, file)


def test_the_content_decides_the_reader():
    data = (FIXTURES / "weighted.rds").read_bytes()
    assert imported(data, "model.RData") == imported(data, "model.txt") == imported(data, "model.rds")


def test_pmml_is_known_under_any_name():
    assert is_model(PurePath("model"), document(leaf(1)))
    assert not is_model(PurePath("spec"), b"# from <PMML>\ntree: {predict: 1}")


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), ("tree: é".encode("latin-1"), "not UTF-8")])
def test_other_content_is_named(data, cause):
    assert cause in refusal(data, "model.txt")


@pytest.mark.parametrize(
    ("module", "file", "extra"), [("skops", "m.skops", "sklearn"), ("defusedxml", "m.pmml", "pmml")]
)
def test_a_missing_extra_gets_its_install_line(monkeypatch, module, file, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in refusal(b"content", file)
