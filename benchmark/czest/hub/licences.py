"""The licence that follows from the data."""

import re
from collections.abc import Iterable, Sequence

from czest.base.notes import note
from czest.data.credits import credits_of
from czest.data.dataset import DataRecord
from czest.data.provenance import Credit
from morph_squad import InputError

# Each also meets the terms of those after it. Any other licence is declared beside the strictest of these.
_STRICTEST_FIRST = ("cc-by-nc-sa-4.0", "cc-by-sa-4.0", "cc-by-sa-3.0", "cc-by-4.0", "bsd-2-clause", "mit")


def credits_for(data: Iterable[DataRecord]) -> list[Credit]:
    return list(dict.fromkeys(credit for each in data for credit in credits_of(each)))


def strictest_licence(credits: Sequence[Credit]) -> str | list[str] | None:
    """None where data of unknown terms might be stricter than the rest."""
    known = {credit.licence for credit in credits if credit.licence}
    if any(not credit.licence for credit in credits) and "nc" not in _terms(known):
        return None
    binding = [each for each in _STRICTEST_FIRST if each in known][:1] + sorted(known - set(_STRICTEST_FIRST))
    return binding[0] if len(binding) == 1 else binding or None


def licence_id(written: str) -> str:
    """`cc-by-sa-4.0` also for `CC BY-SA 4.0`. The Hub itself checks that it knows the id."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]{0,63}", licence := "-".join(written.lower().split())):
        raise InputError(f"--license cannot be {written!r:.80}: give the Hub's id of a licence, such as cc-by-4.0.")
    return licence


def note_licence(declared: object, credits: Sequence[Credit]) -> None:
    """Its user may have the source's permission, so a licence that seems too free is not refused."""
    if credits and not declared:
        note("The card declares no licence, since none follows from the data. Give one with --license.")
    for credit in credits:
        if declared and _terms(credit.licence) - _terms(declared):
            note(f"The card declares {declared}, but {credit.title} is under the stricter {credit.licence}.")


def _terms(licences: object) -> set[str]:
    """Creative Commons' marks for non-commercial, no derivatives and share-alike."""
    return set(re.findall(r"\b(?:nc|nd|sa)\b", str(licences)))
