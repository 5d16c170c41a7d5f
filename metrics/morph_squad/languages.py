"""What the scorer knows of each language. One without a record gets `Language()`: its dictionary, read strictly."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .czech import czech_lemmas
from .dictionaries import canonical
from .wording import CZECH, ENGLISH, ESTONIAN, Wording


class Suffix(NamedTuple):
    """A suffix that changes the meaning, but that the dictionary or a guess may strip like a case ending."""

    pattern: str
    """The suffix and the endings that may follow it. It counts only where the lemma lacks it."""
    base: str = r"\g<0>"
    """What replaces them in the true lemma. By default, the word is its own lemma."""
    lemma: str = ""
    """How the lemma that lacks it must end."""
    spares: tuple[str, ...] = ()
    """How the listed lemmas end in which these letters are a mere ending. `""` spares them all."""
    witness: str = ""
    """If given, the form with this in place of `pattern` must be listed under that lemma or this word."""
    in_names: bool = False
    """Whether it counts only in a capitalised word."""


@dataclass(frozen=True)
class Language:
    """A language's rules. Patterns are regular expressions, and those for words see them in lower case."""

    articles: tuple[str, ...] = ()
    decimal_mark: str = ","
    number_endings: str = "(?!)"
    """A pattern for letters that belong to the number before them."""
    inflects: bool = True
    """False where negation cannot be told from inflection, so that `lemma` forgives none."""
    lemmas: Callable[[str, str], set[str]] | None = None
    """An analyzer of the language's own, given a word's spelling and form. It replaces the fields below."""
    witnesses: int = 0
    """How many of four listed forms must back a second lemma for a word. With 0, no endings are learnt or guessed."""
    strict: bool = True
    """Whether forms must share their beginning. Switch it off only if the fields below cover all negation."""
    prefixes: tuple[str, ...] = ()
    """Prefixes of negation and degree."""
    suffixes: tuple[Suffix, ...] = ()
    """Suffixes of negation, degree and derivation. The first that fits applies."""
    irregular: Mapping[str, str] = field(default_factory=dict)
    """Lemmas, each with a pattern of its forms, that overrule the dictionary."""
    loan_endings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Endings of names that the dictionary has too few of to learn from, each with what may replace it."""
    wording: Wording = field(default_factory=Wording)
    """The words that `contains` needs."""


_AFTER_APOSTROPHE = {r"'\w+": ("",)}
_FINNISH_CLITICS = "(?:[aä]n|[ns]i|mme|nne|ns[aä])?(?:kin|kaan|kään)?"

LANGUAGES: dict[str, Language] = {
    "cs": Language(wording=CZECH, lemmas=czech_lemmas),
    "en": Language(
        wording=ENGLISH,
        articles=("a", "an", "the"),
        decimal_mark=".",
        number_endings=r"(?:st|nd|rd|th|['’]?s|ST|ND|RD|TH|S)\b",
        strict=False,
        suffixes=(Suffix("(?:e|(?<=e))(?:r|st)"),),
        irregular={
            "cannot": "cannot|can't",
            r"\g<0>": "better|best|worse|worst|more|most|less|least|.+n't|(?:do|does|did|is|are|was|were|ha[sd]|have"
            "|[cw]ould|should|must|need|ai|wo|ca|sha)nt",
        },
        loan_endings={"'s": ("",)},
    ),
    "et": Language(
        wording=ESTONIAN,
        witnesses=1,
        strict=False,
        suffixes=(
            # The abessive negates: tegemata is "not done", and rahata "without money".
            Suffix("(?:(?<=ma)|(?<=[eiouyõäöü]))ta(?:gi)?"),
            Suffix("(?<=a)ta(?:gi)?", spares=("ma",)),  # but vaadata is an infinitive
            Suffix(
                r"(?<=[aeiu])m(?:[ai](?:[dtsl]|sse|st|l[et]|ks|n[ia]|ga)?|a(?:te|i)\w*)?(?:gi)?", "m", spares=("ma",)
            ),
            Suffix("(?<=ma)tu.*", "tu"),
            Suffix("(?<=[aeiouõäöü])tu.*", "tu", spares=("ma",)),  # kodutu, "homeless"
            Suffix("v", lemma="ma"),  # a participle is a word of its own
        ),
        irregular={
            "pole": r"pol(?:e|egi|nud\w*|nuks|ek\w+|evat|dud|da)",
            "meie": "me|mei(?:e|d|l|le|lt|s|sse|st|ega|ks)",
            "teie": "te|tei(?:e|d|l|le|lt|s|sse|ega|ks)",
            "nemad": "nemad|nad",
        },
        loan_endings=_AFTER_APOSTROPHE,
    ),
    "fi": Language(
        witnesses=1,
        strict=False,
        suffixes=(
            # The abessive negates: luvatta is "without leave". But vettä and huonetta are partitives.
            Suffix(f"(?:(?<=[aä])|(?<=ee|[^uy][oö]|[^i]i))tt[aä]{_FINNISH_CLITICS}"),
            Suffix(f"tt([aä]){_FINNISH_CLITICS}", witness=r"ll\1"),
            Suffix(f"(?<=[aeioäö]t)(?<!kevät)t[aä]{_FINNISH_CLITICS}", lemma="t"),  # of a lemma in the plural
            Suffix(f"tt[aä]{_FINNISH_CLITICS}", lemma="[^s]", spares=("",)),  # when in doubt
            Suffix("t?t([oö])[nm].*", r"t\1n"),  # koditon, "homeless"
            Suffix("(?<=[^i]i)m[mp](?!i$)[aäi].*", "n"),
            Suffix("(?<=[aeiouyäö])m[mp][aäi].*", "mpi"),
            # The superlative suurin looks like the genitive hotellin.
            Suffix("(?<!i)(?<!ih)in", lemma="[aäoöuye]|nen|[aä]s|[^aeiou]is"),
            Suffix("(?<=[^i]i)n", witness="mman"),
            Suffix("(?<=[^i]i)n", witness="mmän"),
        ),
        loan_endings=_AFTER_APOSTROPHE | {"ee(?:n|ll[ae]|lta|s[st]a)": ("es",)},
    ),
    "lv": Language(
        witnesses=2,
        strict=False,
        prefixes=("ne", "vis", "jāne"),
        suffixes=(
            Suffix("āk(?:[saiuāo]|[aāu]s|[aā]m|ai|ais|ie|iem|os|aj.+)", "āks"),
            Suffix("āk"),
            # Diminutives and women's titles, which the dictionary files under the plain noun.
            Suffix("(iņ|īt|ien)(?:[sšaeiuāēī]|[aeiouāē]s|[aāeiē]m|[ae]i|iem)", r"\1-"),
            Suffix("(?:(?<=niec)|(?<=ist))(?:[eē][sm]?|ei)", "e"),
        ),
        irregular={"nebūt": "nav", r"\1s": "(.{2,}āk)(?:ais|aj.+)"},
        loan_endings={"(?<=[^aeiou])(?:[aiī]|im)": ("is",)},
    ),
    "pl": Language(
        witnesses=3,
        strict=False,
        prefixes=("nie", "naj"),
        suffixes=(
            Suffix("s(?:z(?:[yaeą]|ego|emu|ej|ym|ych|ymi)|i)", "szy", lemma="[yi]"),
            Suffix("ej", lemma="[oe]"),
            Suffix("(?<=[scz]k)(?:[aą]|iej)", "a", lemma="i", in_names=True),  # Kowalska is not Kowalski
        ),
        loan_endings=_AFTER_APOSTROPHE,
    ),
    "sk": Language(
        witnesses=3,
        strict=False,
        prefixes=("ne", "naj"),
        suffixes=(Suffix("š(?:í|i[aeu]|ie(?:ho|mu)|ej|o[mu]|í(?:m|ch|mi))", "ší", lemma="(?<!š)[ýíyieo]"),),
        irregular={"nebyť": "nieto?", r"\1": "((?:naj)?(?:viac|menej|skôr|neskôr|ďalej|radšej))(?:ej)?"},
        loan_endings={
            "[aue]|ovi|om": ("", "o", "us", "os", "es", "as"),
            "(?<=ov)(?:[aoeu]|ej|ho|mu|o[mu]|ý(?:m|ch|mi))": ("",),
        },
    ),
    # Strict, but measured with learnt endings, and with their regular comparatives kept apart.
    "de": Language(
        witnesses=2,
        suffixes=(
            Suffix("ere[mnrs]?", "er"),
            Suffix("ste[mnrs]?", "ste", spares=("n",)),
            Suffix("ern?", "er", spares=("",)),
        ),
    ),
    "hbs": Language(
        witnesses=2,
        suffixes=(Suffix("(ij|[šžčćđj])(?:[iaeu]|ega?|emu?|ih|ima?|o[jm])", r"\1i", witness=r"\1ih"),),
    ),
    "hu": Language(witnesses=2, suffixes=(Suffix("(bb|t[ae]l[ae]n|[ae]tl[ae]n).*", r"\1"), Suffix("(?<![aáeé])i"))),
    "lt": Language(witnesses=2, suffixes=(Suffix("esn.+", "esnis"), Suffix("iaus.+", "iausias", spares=("ti",)))),
    "ru": Language(witnesses=2, suffixes=(Suffix("ш[иеаяу].{1,2}", "ший", lemma="[иыо]й"),)),
    "sl": Language(witnesses=2, suffixes=(Suffix("š(?:[iaeo]|ega|emu?|ih|im[ia]?)", "ši", spares=("ti",)),)),
    "uk": Language(
        witnesses=2,
        suffixes=(
            Suffix("ш(?:[аеіу]|[иі][ймх]|ого|ому|о[їю]|ими)", "ший", lemma="[иі]й"),
            Suffix("[іо]ст.{1,3}", "ість", lemma="[иі]й"),
        ),
    ),
    # These negate inside the word or at its end.
    **dict.fromkeys(("se", "tr"), Language(inflects=False)),
    **dict.fromkeys(("ml", "sw"), Language(inflects=False, decimal_mark=".")),
    **dict.fromkeys(("cy", "enm", "ga", "gd", "gv", "he", "hi", "ms", "tl"), Language(decimal_mark=".")),
}
_DEFAULT = Language()


def language(lang: str) -> Language:
    """Return the rules of any language code."""
    return LANGUAGES.get(lang) or LANGUAGES.get(canonical(lang), _DEFAULT)
