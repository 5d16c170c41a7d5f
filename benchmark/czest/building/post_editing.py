"""`czest sheet export`, `czest sheet import` and `czest ter`."""

from os import PathLike
from typing import Any

import estcopa.release
from czest.base.outputs import new_file
from czest.base.storage import user_path, write_jsonl, write_text
from czest.data.dataset import Data
from czest.data.language import UNDETERMINED, with_language
from czest.data.loading import Spec, load_data
from estcopa.post_editing import edit_rate, label_agreement, pair_items
from morph_squad import InputError

from .sheet import CHOSEN, read_sheet, sheet_text


def _in_any_language(spec: Spec) -> Data:
    return load_data(spec, "copa", default_lang=UNDETERMINED)


def export_sheet(
    english: Spec, translated: Spec, out: str | PathLike[str], *, overwrite: bool = False
) -> dict[str, Any]:
    """Write a CSV or TSV sheet of English COPA items and their translations for a post-editor, without labels."""
    original, machine = _in_any_language(english), _in_any_language(translated)
    path = new_file(out, (".csv", ".tsv"), overwrite, [*original.files, *machine.files])
    pairs = pair_items(original.rows, machine.rows, original.name, machine.name)
    write_text(path, sheet_text(pairs, "\t" if path.suffix.lower() == ".tsv" else ","), overwrite=overwrite)
    return {"out": str(path), "total": len(pairs), "notes": [*original.notes, *machine.notes]}


def import_sheet(
    sheet: str | PathLike[str], translated: Spec, out: str | PathLike[str], *, overwrite: bool = False
) -> dict[str, Any]:
    """Write the post-edited items as JSON Lines, with the labels and language of `translated`.

    Returns TER and label agreement.
    """
    machine, filled = load_data(translated, "copa", lang_option=None), user_path(sheet)
    path = new_file(out, (".jsonl", ".json"), overwrite, [filled, *machine.files])
    edited, chosen = read_sheet(filled, machine.rows)
    result = edit_rate(list(zip(machine.rows, edited, strict=True))) | label_agreement(edited, chosen)
    notes = list(machine.notes)
    if not result["annotated"]:
        cause = f"{machine.name} has no labels" if chosen else f"the sheet has nothing under `{CHOSEN}`"
        notes.append(f"There is no label agreement, since {cause}.")
    write_jsonl(path, with_language(edited, machine.lang), overwrite=overwrite)
    return {"out": str(path), **result, "notes": notes}


def ter(
    machine: Spec | None = None,
    edited: Spec | None = None,
    *,
    source: str | PathLike[str] | None = None,
    case_sensitive: bool = False,
    normalized: bool = False,
) -> dict[str, Any]:
    """TER, from 0 to 100, of machine-translated COPA items against their post-edited versions.

    With neither given, it compares EstCOPA's `mtee` and `human` over all splits; `source` is then a local copy.
    """
    specs: list[tuple[Spec, Spec]]
    if machine is None and edited is None:
        copy = "" if source is None else f"={source}"
        specs = [(f"estcopa:mtee:{split}{copy}", f"estcopa:human:{split}{copy}") for split in estcopa.release.ITEMS]
    elif machine is None or edited is None or source is not None:
        raise InputError("Give both MACHINE and EDITED, or neither to compare EstCOPA's configs, as --source does.")
    else:
        specs = [(machine, edited)]
    sets = [(_in_any_language(before), _in_any_language(after)) for before, after in specs]
    pairs = [pair for left, right in sets for pair in pair_items(left.rows, right.rows, left.name, right.name)]
    return {
        "machine": [before.name for before, _ in sets],
        "edited": [after.name for _, after in sets],
        **edit_rate(pairs, case_sensitive=case_sensitive, normalized=normalized),
        "notes": list(dict.fromkeys(note for both in sets for data in both for note in data.notes)),
    }
