"""Whom data is credited to."""

from .catalogue import DATASETS
from .dataset import Data, DataRecord
from .provenance import Credit, Provenance, joined


def credits_of(data: Data | DataRecord) -> tuple[Credit, ...]:
    """Users' own data has no known licence."""
    dataset = DATASETS.get(data.builtin.dataset) if data.builtin else None
    if dataset is None:
        return (data.provenance and data.provenance.sources) or (Credit(data.label),)
    if data.altered:  # its makers are not known, but the release's terms may still bind it
        return (Credit(f"Data in the format of {dataset.title}, not its release", dataset.licence),)
    return (Credit(dataset.credit, dataset.licence, dataset.citation),)


def derived(step: str, *inputs: Data) -> Provenance:
    """The provenance of what `step`, a sentence for a card, makes of the inputs."""
    parts = []
    for data in inputs:
        before = data.provenance or Provenance()
        split = data.builtin.split if data.builtin else before.split
        parts.append(Provenance(credits_of(data), (*before.steps, *data.notes), split))
    return joined([*parts, Provenance(steps=(step,))])
