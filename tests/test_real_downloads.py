"""The real hosts, which the other tests only imitate. Run with `make test-downloads`."""

import pytest

import czest
import morph_squad
from czest.data.catalogue import DATASETS
from czest.options.shared import RuntimeOptions
from czest.translation import pivot

pytestmark = pytest.mark.network


@pytest.mark.parametrize("name", [name for name, dataset in DATASETS.items() if not dataset.is_sample])
def test_every_split_has_its_published_size(name):
    dataset = DATASETS[name]
    for config, splits in dataset.sizes.items():
        for split, size in splits.items():
            assert len(czest.load_data(f"{name}:{config}:{split}", dataset.schema.task).rows) == size


@pytest.mark.parametrize("match", ["root", "paper"])
def test_the_taggers_find_roots(match):
    assert morph_squad.score({"q": "brněnský"}, [{"id": "q", "answers": {"text": ["Brnem"]}}], match)["exact"] == 100


@pytest.mark.parametrize(
    ("service", "lang", "stems"), [("lindat", "cs", ("pes", "vod")), ("tartunlp", "et", ("koer", "vesi"))]
)
def test_the_services_keep_sentences_in_order(service, lang, stems):
    found = pivot.from_english(["The dog is big.", "The water is cold."], service, lang, RuntimeOptions())
    assert all(stem in text.lower() for stem, text in zip(stems, found, strict=True))
