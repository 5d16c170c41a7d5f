"""How much a post-editor changed, and whether the labels survived translation."""

from collections.abc import Mapping, Sequence
from typing import Any

from morph_squad import InputError

from .copa_format import HIDDEN, Row, sentence_keys


def pair_items(left: Sequence[Row], right: Sequence[Row], left_name: str, right_name: str) -> list[tuple[Row, Row]]:
    """Two versions of each item, joined by `idx`. Every split counts from 0, so all else they share must agree."""
    by_idx = {item["idx"]: item for item in right}
    if unpaired := sorted(by_idx.keys() ^ {item["idx"] for item in left}):
        lacking = left_name if unpaired[0] in by_idx else right_name
        raise InputError(f"{left_name} and {right_name} have different items: {lacking} lacks idx {unpaired[0]}.")
    for item in left:
        twin = by_idx[item["idx"]]
        if item["question"] != twin["question"]:
            fault = f"one asks for the {item['question']}, and the other for the {twin['question']}"
        elif len({item["label"], twin["label"]} - {HIDDEN}) > 1:
            fault = "the labels differ"
        elif sentence_keys(item) != sentence_keys(twin):
            fault = "the numbers of choices differ"
        else:
            continue
        raise InputError(f"{left_name} does not line up with {right_name} at idx {item['idx']}: {fault}.")
    return [(item, by_idx[item["idx"]]) for item in left]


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
