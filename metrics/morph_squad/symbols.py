"""Units and chemical symbols that differ in case alone: a milliwatt is no megawatt, and CO is not cobalt."""

from itertools import groupby, product

_UNITS = "W Wh J eV V A Ah VA Ω Ohm ohm Hz Pa N Nm Bq Sv Gy g t m s l L"
_OTHERS = "m M t T s S g G h H b B Pa mS mT mH Co CO Cs CS Cn CN Cf CF Hf HF"
_SYMBOLS = {
    *(prefix + unit for prefix, unit in product("mMpP", _UNITS.split())),
    *(prefix + unit for prefix, unit in product(("k", "M", "G", "T", "Ki", "Mi", "Gi"), ("b", "B", "bps", "Bps"))),
    *_OTHERS.split(),
}
_BY_FORM = {form: tuple(group) for form, group in groupby(sorted(sorted(_SYMBOLS), key=str.casefold), str.casefold)}


def symbol_readings(spelling: str, form: str, gap: str | None) -> tuple[tuple[str, ...], bool]:
    """Return a word's readings, its form first, and whether its case settles them.

    `gap` is what parts it from a number just before it. A spelling that is no symbol, such as `mw`, reads as any.
    """
    if form not in _BY_FORM or (len(form) == 1 and not (gap and gap.isspace())):  # $5m is $5M
        return (form, *_BY_FORM.get(form, ())), False
    if spelling in ("Kb", "KB", "Kbps", "KBps"):
        spelling = "k" + spelling[1:]
    # Without a number, lower case may be a lower-cased text's: mg for Mg.
    if spelling in _SYMBOLS and (gap is not None or spelling != form):
        return (spelling,), True
    return (form, *_BY_FORM[form]), False
