"""How much a post-editor changed, and whether the labels survived translation."""

from collections.abc import Mapping, Sequence
from typing import Any

from .copa_format import HIDDEN, Row, sentence_keys


def edit_rate(
    pairs: Sequence[tuple[Row, Row]], *, case_sensitive: bool = False, normalized: bool = False
) -> dict[str, Any]:
    """sacreBLEU's TER, from 0 to 100, of each pair's machine translation against its post-edited one."""
    from sacrebleu.metrics.ter import TER

    machine, edited = ([pair[side][key] for pair in pairs for key in sentence_keys(pair[0])] for side in (0, 1))
    metric = TER(case_sensitive=case_sensitive, normalized=normalized)
    score = metric.corpus_score(machine, [edited])
    return {
        "ter": score.score,
        "edits": int(score.num_edits),
        "words": int(score.ref_length),
        "sentences": len(machine),
        "changed": sum(before != after for before, after in zip(machine, edited, strict=True)),
        "total": len(pairs),
        "signature": f"TER|{metric.get_signature()}",
    }


def label_agreement(items: Sequence[Row], chosen: Mapping[int, int]) -> dict[str, Any]:
    """The percentage of the editor's choices, by `idx`, that equal the label. None if no item has both."""
    compared = [item for item in items if item["idx"] in chosen and item["label"] != HIDDEN]
    differing = [item["idx"] for item in compared if chosen[item["idx"]] != item["label"]]
    return {
        "agreement": 100 * (len(compared) - len(differing)) / len(compared) if compared else None,
        "annotated": len(compared),
        "disagreements": differing,
    }
