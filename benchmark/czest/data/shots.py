"""Few-shot examples: seeded, the same for every item, and never among the scored ones."""

import random
from dataclasses import replace

from morph_squad import InputError

from .copa_rows import is_labelled
from .dataset import Data
from .loading import Spec, load_helping

SHOT_SPLITS = ("train", "validation")


def pick_shots(
    count: int, source: Spec | None, spec: Spec, scored: Data, seed: int, abstain: bool | None = None
) -> Data | None:
    """`count` examples of `source`, or else of the scored dataset's train or validation split; None for none."""
    if count < 0 or (source is not None and not count):
        raise InputError("--shots must be 0 or more, and at least 1 with --shots-from.")
    if not count:
        return None
    pool = load_helping(source, spec, scored, SHOT_SPLITS, "--shots-from", abstain)
    if pool.task == "copa" and not is_labelled(pool.rows):
        raise InputError(f"{pool.name} has no labels, so it cannot give examples.")
    rows = pool.without(scored).rows
    if len(rows) < count:
        raise InputError(
            f"{pool.name} has {len(rows)} examples that are not being scored, in this or another wording; "
            f"{count} are needed. Name other data with --shots-from."
        )
    return replace(pool, rows=random.Random(seed).sample(rows, count))
