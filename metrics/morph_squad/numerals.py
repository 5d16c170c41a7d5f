"""Read numbers, ratios and dates, so that `1 000` is `1000` but `1,5` is not `15`."""

import re
import unicodedata

from .languages import language

_SPACES = " \u00a0\u2007\u2009\u202f"
_DAY_AND_MONTH = r"(?:0?[1-9]|[12]\d|3[01])\.(?:0?[1-9]|1[0-2])(?=\.(?!\d))"

Reading = tuple[int, int, tuple[str, ...]]
"""Start, end, and the values that the characters between them can stand for, the likeliest first."""


def number_pattern(lang: str, dashes: str) -> str:
    """Return the regular expression whose matches `read_numeral` reads."""
    # A dash set off by a space is a sign only if it is a true minus, or opens the answer and no year follows.
    sign = rf"(?<![{dashes}\w%°)\]])(?:[{dashes}+]|−[{_SPACES}]|^[{dashes}][{_SPACES}](?!\d{{4}}))"
    sign += r"|(?<=\d[eE])[-−]"  # an exponent's
    ratio = rf"\d+(?:[.,]\d+)?(?:[{_SPACES}]?[:/⁄][{_SPACES}]?\d+(?:[.,]\d+)?)+"
    grouped = "|".join(
        (
            rf"[1-9]\d{{0,2}}(?:[{_SPACES}]\d{{3}})+(?!\d)(?:[.,]\d+)?",
            r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+|(?<=,\d{3},\d{3})(?!,?\d))",
            r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+|(?<=\.\d{3}\.\d{3})(?!\.?\d))",
        )
    )
    series = r"\d+(?:\.\d+){2,}|\d+(?:,\d+){2,}"
    plain = r"\d+(?:[.,]\d+)?"
    if language(lang).decimal_mark == ".":
        plain += r"|(?<![\w.])\.\d+"
    else:
        series += f"|{_DAY_AND_MONTH}"
    return (
        rf"(?P<sign>{sign})?(?:(?P<ratio>{ratio})|(?P<grouped>{grouped})|(?P<series>{series})|(?P<plain>{plain}))"
        rf"(?P<ending>{language(lang).number_endings})?"
    )


def read_numeral(found: re.Match[str], lang: str, *, follows_number: bool) -> list[Reading]:
    """Read one match of `number_pattern`. A dash that follows a number is a range, not a minus."""
    if found["series"]:
        offset = found.start("series")
        parts = re.finditer(r"\d+", found["series"])
        return [(offset + part.start(), offset + part.end(), (_integer(_ascii(part[0])),)) for part in parts]

    kind = next(name for name in ("plain", "grouped", "ratio") if found[name])
    digits = _ascii(found[kind])
    values: tuple[str, ...]
    if kind == "ratio":
        values = (re.sub(r"^0(?=\d\D)", "", digits.replace(",", ".").replace("⁄", "/")),)
    elif kind == "grouped":
        values = _grouped(digits, spaced=len(digits) < len(found[kind]))
    else:
        values = _plain(digits, language(lang).decimal_mark)

    sign = found["sign"]
    signed = bool(sign) and (sign == "+" or not follows_number)
    minus = "-" if signed and sign != "+" else ""
    ending = (found["ending"] or "").lower().lstrip("'’")
    start = found.start() if signed else found.start(kind)
    return [(start, found.end(), tuple(minus + value + ending for value in values))]


def _ascii(number: str) -> str:
    return "".join(str(unicodedata.decimal(char, char)) for char in number if char not in _SPACES)


def _integer(digits: str) -> str:
    # Days and months may be padded; the zeros of "007" belong to it.
    return digits[1] if len(digits) == 2 and digits[0] == "0" else digits


def _grouped(digits: str, *, spaced: bool) -> tuple[str, ...]:
    if not spaced:
        digits = digits.replace(next(char for char in digits if char in ".,"), "")
    whole, _, fraction = digits.replace(",", ".").partition(".")
    return _decimal(whole, fraction) if fraction else (whole,)


def _plain(digits: str, decimal_mark: str) -> tuple[str, ...]:
    if digits.isdigit():
        return (_integer(digits),)
    whole, mark, fraction = re.split("([.,])", digits)
    whole = whole or "0"
    may_be_thousands = len(fraction) == 3 and len(whole) <= 3 and whole[0] != "0"
    written = f"{whole}.{fraction}"
    if mark == decimal_mark:
        # "2,000" in Czech text is too often an English thousand to be taken for 2.
        return (written,) if may_be_thousands else _decimal(whole, fraction)
    if may_be_thousands and mark == ",":
        return (whole + fraction,)
    if may_be_thousands and fraction.endswith("0"):
        return (whole + fraction, written)
    return (written,)  # may be a version, where 1.10 is not 1.1


def _decimal(whole: str, fraction: str) -> tuple[str, ...]:
    return (f"{whole}.{fraction}".rstrip("0").rstrip("."), f"{whole}.{fraction}")
