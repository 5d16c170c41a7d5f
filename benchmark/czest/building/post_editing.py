"""`czest sheet export`, `czest sheet import` and `czest ter`."""

from pathlib import Path

import estcopa.release
from czest.base.notes import collecting_notes, note
from czest.base.storage import new_file, write_jsonl, write_text
from czest.base.types import Result
from czest.data.copa import COPA
from czest.data.credits import derived
from czest.data.dataset import Data, DataSource
from czest.data.language import UNDETERMINED, with_language
from czest.data.loading import load
from estcopa.copa_format import pair_items
from estcopa.post_editing import edit_rate, label_agreement
from morph_squad import InputError

from .options import ExportSheetOptions, ImportSheetOptions, TerOptions
from .sheet import CHOSEN, read_sheet, sheet_text


def export_sheet(options: ExportSheetOptions) -> Result:
    with collecting_notes() as notes:
        english, machine = _in_any_language(options.english), _in_any_language(options.translated)
    path = new_file(options.out, (".csv", ".tsv"), options.overwrite, [*english.files, *machine.files])
    pairs = pair_items(english.rows, machine.rows, english.name, machine.name)
    write_text(path, sheet_text(pairs, "\t" if path.suffix.lower() == ".tsv" else ","), overwrite=options.overwrite)
    return {"out": str(path), "total": len(pairs), "notes": notes}


def import_sheet(options: ImportSheetOptions) -> Result:
    machine, sheet = load(options.translated, COPA, lang_option=None), Path(options.sheet)
    path = new_file(options.out, (".jsonl", ".json"), options.overwrite, [sheet, *machine.files])
    edited, chosen = read_sheet(sheet, machine.rows)
    result = edit_rate(list(zip(machine.rows, edited, strict=True))) | label_agreement(edited, chosen)
    with collecting_notes() as notes:
        note(*machine.notes)
        if not result["annotated"]:
            cause = f"{machine.label} has no labels" if chosen else f"the sheet has nothing under `{CHOSEN}`"
            note(f"There is no label agreement, since {cause}.")
    origin = derived(f"The translation was post-edited (TER {result['ter']:.1f}).", machine).as_field()
    write_jsonl(path, (row | origin for row in with_language(edited, machine.lang)), overwrite=options.overwrite)
    return {"out": str(path), **result, "notes": notes}


def ter(options: TerOptions) -> Result:
    with collecting_notes() as notes:
        sets = [(_in_any_language(machine), _in_any_language(edited)) for machine, edited in _compared(options)]
    pairs = [pair for left, right in sets for pair in pair_items(left.rows, right.rows, left.name, right.name)]
    return {
        "machine": [machine.name for machine, _ in sets],
        "edited": [edited.name for _, edited in sets],
        **edit_rate(pairs, case_sensitive=options.case_sensitive, normalized=options.normalized),
        "notes": notes,
    }


def _compared(options: TerOptions) -> list[tuple[DataSource, DataSource]]:
    if options.machine is None and options.edited is None:
        copy = "" if options.source is None else f"={options.source}"
        return [(f"estcopa:mtee:{split}{copy}", f"estcopa:human:{split}{copy}") for split in estcopa.release.ITEMS]
    if options.machine is None or options.edited is None or options.source is not None:
        raise InputError("Give both MACHINE and EDITED, or neither to compare EstCOPA's configs, as --source does.")
    return [(options.machine, options.edited)]


def _in_any_language(source: DataSource) -> Data:
    data = load(source, COPA, default_lang=UNDETERMINED)
    note(*data.notes)
    return data
