"""Whose data a card must credit, and the licence that follows from it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import czech_squad.release
import estcopa.release


class Credit(NamedTuple):
    title: str
    licence: str | None
    citation: str = ""


_CREDITS = {
    "czech_squad": Credit(
        "Czech SQuAD (Macková and Straka 2020), a translation of SQuAD (Rajpurkar et al. 2016, 2018)",
        czech_squad.release.LICENCE,
        czech_squad.release.CITATION,
    ),
    "squad": Credit("SQuAD (Rajpurkar et al. 2016, 2018)", "cc-by-sa-4.0"),
    # LINDAT lists it under LGPL-3.0, and czech-bench under the terms of its texts.
    "sqad": Credit("SQAD 3.0 (Medveď and Horák), on texts of the Czech Wikipedia", "cc-by-sa-3.0"),
    "estcopa": Credit(
        "EstCOPA (Kuulmets, Tättar and Fishel 2022), a translation of COPA (Roemmele et al. 2011)",
        estcopa.release.LICENCE,
        estcopa.release.CITATION,
    ),
    "xcopa": Credit("XCOPA (Ponti et al. 2020)", "cc-by-4.0"),
    "social_iqa": Credit("Social IQa (Sap et al. 2019)", "cc-by-4.0"),
    "copa": Credit("COPA (Roemmele et al. 2011)", "bsd-2-clause"),
    "sample_qa": Credit("czest's model-written Czech sample", "mit"),
    "sample_copa": Credit("czest's model-written Estonian sample", "mit"),
}
_STRICTEST_FIRST = ("cc-by-nc-sa-4.0", "cc-by-sa-4.0", "cc-by-sa-3.0", "cc-by-4.0", "bsd-2-clause", "mit")


def credits_for(data: Iterable[dict[str, Any]]) -> list[Credit]:
    """One credit for each dataset among recorded sets. Users' own data has no known licence."""
    return list(dict.fromkeys(map(_credit, data)))


def _credit(data: dict[str, Any]) -> Credit:
    name = data["name"].partition(":")[0]
    credit = _CREDITS.get(name, Credit(name, None))
    if data.get("altered"):  # its makers are not known, but the release's terms may still bind it
        return Credit(f"Data in the format of {credit.title.partition(' (')[0]}, not its release", credit.licence)
    return credit


def strictest_licence(credits: list[Credit]) -> str | None:
    """None where data of unknown terms might be stricter than the rest."""
    found = {credit.licence for credit in credits}
    strictest = next((licence for licence in _STRICTEST_FIRST if licence in found), None)
    return strictest if None not in found or strictest == _STRICTEST_FIRST[0] else None
