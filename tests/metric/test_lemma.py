import errno
import unicodedata

import pytest
from simplemma.strategies import DefaultDictionaryFactory

from metric.pairs import (
    INFLECTION_KINDS,
    OWN_PAIRS,
    accepted,
    misjudged,
    read_pairs,
    standin_rates,
    trap_pairs,
    treebank_pairs,
)
from metric.shortcuts import references, same
from morph_squad import score
from morph_squad.dictionaries import kept, listed, sample


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path, monkeypatch):
    """Keep learnt endings between runs, where pytest has a cache: learning them is most of this file's time."""
    cache = getattr(request.config, "cache", None)
    monkeypatch.setenv("CZEST_CACHE", str(cache.mkdir("lemmas") if cache else tmp_path))


def texts(pairs):
    return [(pair["gold"], pair["prediction"]) for pair in pairs]


@pytest.mark.parametrize("unicode_form", ["NFC", "NFD"])
def test_own_pairs(unicode_form):
    pairs = [pair | {"gold": unicodedata.normalize(unicode_form, pair["gold"])} for pair in read_pairs(OWN_PAIRS)]
    assert texts(misjudged(pairs)) == [("Paul", "Pauli")]  # Pauli is also the plural of Paul


def test_trap_pairs(shared):
    pairs = [pair for pair in trap_pairs(shared) if pair["kind"] in INFLECTION_KINDS or pair["verdict"] == "different"]
    assert texts(misjudged(pairs)) == [("pět", "5")]


def test_right_answers_in_dictionary_form_pass_and_other_answers_do_not(shared):
    right, wrong = standin_rates(shared)
    assert right >= 58
    assert wrong <= standin_rates(shared, match="surface")[1] + 0.5


def test_few_false_matches_in_a_treebank(shared):
    found, gold = treebank_pairs(shared)
    assert len(found & gold) / len(found) > 0.93
    assert len(found & gold) / len(gold) > 0.92


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("pirát", "pirátka"),
        ("Musil", "Musilová"),
        ("Newton", "Newtonův"),
        ("Dán", "Dánka"),
        ("pilování", "pilovat"),
        ("jeho", "její"),
        ("já", "my"),
        ("DNA", "dno"),
        ("metr", "metro"),
        ("Němec", "Němku"),
        ("měst", "míst"),
        ("vzorce", "vzorku"),
        ("lepší", "lepšit"),
    ],
)
def test_related_or_similar_words_stay_apart(a, b):
    assert not same(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [("vyroben", "vyrobena"), ("zajat", "zajati"), ("není", "nebyl"), ("říct", "řekl"), ("TŘI DNY", "třemi dny")],
)
def test_conjugation_and_capitals(a, b):
    assert same(a, b)


def test_estonian_trap_pairs(shared):
    assert misjudged(trap_pairs(shared, "et"), lang="et") == []


@pytest.mark.parametrize(
    ("lang", "a", "b", "expected"),
    [
        ("et", "kool", "koolis", True),
        ("et", "Smith", "Smithile", True),
        ("et", "suurim", "suurimas", True),
        ("et", "suur", "suurem", False),
        ("et", "tegema", "tegemata", False),
        ("et", "on", "pole", False),
        ("en", "the cities", "a city", True),
        ("en", "teachers", "teacher", True),
        ("en", "John's", "John", True),
        ("en", "big", "bigger", False),
        ("en", "good", "best", False),
        ("en", "is", "isn't", False),
        ("ca", "ciutat", "ciutats", True),
        ("sl", "mogoč", "nemogoč", False),
    ],
)
def test_other_languages(lang, a, b, expected):
    assert same(a, b, lang=lang) == expected


@pytest.mark.parametrize(
    ("a", "b", "lang", "expected"),
    [
        ("Clintonové", "Clinton", "cs", False),
        ("Thatcherové", "Thatcherovi", "cs", False),
        ("Clintonové", "Clintonová", "cs", True),
        ("Normanové", "Normanů", "cs", True),
        ("Vikingové", "Viking", "cs", True),
        ("10^-3", "10^3", "cs", False),
        ("1e-5", "1e5", "cs", False),
        ("teplota\u00a0-5", "teplota 5", "cs", False),
        ("skupina A-", "skupina A", "cs", False),
        ("hepatitis A", "hepatitis", "en", False),
        ("pikk", "pikim", "et", False),
        ("mina", "meie", "et", False),
        ("meie", "meile", "et", True),
    ],
)
def test_women_peoples_signs_and_pronouns(a, b, lang, expected):
    assert same(a, b, lang=lang) == expected


@pytest.mark.parametrize(
    "row", read_pairs(OWN_PAIRS.with_name("pairs_meaning.tsv")), ids=lambda row: f"{row['lang']}-{row['kind']}"
)
def test_inflection_is_forgiven_but_not_negation_or_degree(row):
    verdict = "same" if row["kind"] == "inflection" else "different"
    pairs = [pair.split("/") for pair in row["pairs"].split()]
    pairs += [(a.capitalize(), b.capitalize()) for a, b in pairs if verdict == "different"]
    assert (
        texts(misjudged([{"gold": a, "prediction": b, "verdict": verdict} for a, b in pairs], lang=row["lang"])) == []
    )


@pytest.mark.parametrize(("lang", "prefix"), [("cs", "ne"), ("sk", "ne"), ("pl", "nie"), ("lv", "ne"), ("lt", "ne")])
def test_no_listed_word_matches_its_negation(lang, prefix):
    entries = [(form, lemma) for form, lemma in sample(lang, 400) if form.isalpha()]
    pairs = [{"gold": form, "prediction": prefix + form} for form, _ in entries]
    pairs += [{"gold": lemma, "prediction": prefix + form} for form, lemma in entries if not lemma.startswith(prefix)]
    assert len(pairs) > 400
    assert not any(accepted(pairs, lang=lang))


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("cs-ud", 99.2, 2),
        *((name, 98, 3.5) for name in ("et-ud", "et-etwiki")),
        *((name, 96, 3.5) for name in ("sk-ud", "pl-ud", "fi-ud", "lv-ud")),
    ],
)
def test_treebank_pairs(shared, name, right, wrong):
    pairs = read_pairs(shared / f"pairs/develop/{name}.tsv")
    verdicts = list(zip(pairs, accepted(pairs, lang=name[:2]), strict=True))

    def share(label):
        chosen = [verdict for pair, verdict in verdicts if pair["same"] == label]
        return 100 * sum(chosen) / len(chosen)

    assert share("1") >= right
    assert share("0") <= wrong


@pytest.mark.parametrize(
    ("lang", "a", "b", "expected"),
    [
        *(("cs", *pair, False) for pair in (("DNA", "den"), ("OSN", "osna"), ("ESA", "eso"), ("test DNA", "test dne"))),
        *(("cs", *pair, True) for pair in (("PRAHA", "Praze"), ("BRNO", "Brně"), ("ČEZ", "ČEZu"), ("DNA", "dna"))),
        ("cs", "NATO", "nato", True),
        ("cs", "5 ml", "5 mL", True),
        ("cs", "5 nm", "5 Nm", False),
        ("ces", "Praha", "Praze", True),
        ("eng", "the 1,000", "1000", True),
        ("cs", "naftové", "naftu", False),
        ("cs", "uloženo", "uložení", False),
        ("en", "AIDS", "aid", False),
        ("en", "US", "we", False),
        *(("et", "USA", other, True) for other in ("USA-s", "USAs", "usa-s", "USA-sse")),
        ("et", "NATO-le", "NATOga", True),
        ("et", "NATO", "NATO-liige", False),
        ("et", "USA", "USA-ta", False),
        ("et", "raha", "raha\u00adta", False),
        ("et", "kiri", "kir\u00adjas", True),
        ("et", "Robert", "Robertson", False),
        ("et", "Viktor", "Viktoria", False),
        ("fi", "EU", "EU:ssa", True),
        ("fi", "EU", "EU:tta", False),
        ("pl", "PAN", "PAN-u", True),
        ("pl", "Kowalski", "Kowalska", False),
    ],
)
def test_acronyms_and_names(lang, a, b, expected):
    assert same(a, b, lang=lang) == expected


@pytest.mark.parametrize("lang", ["hr", "sr", "bs", "hbs", "sr-Latn", "HR", "hrv", "srp"])
def test_codes_as_people_write_them(lang):
    assert same("kuća", "kući", lang=lang)


def test_the_signature_shows_where_no_inflection_is_forgiven():
    result = score({"q": "evler"}, references(q=["ev"]), lang="tr")
    assert result["exact"] == 0
    assert "match:lemma|lang:tr|analyzer:none" in result["signature"]


def test_look_ups_agree_with_simplemma():
    """This fails first if simplemma's private names change."""
    dictionary = DefaultDictionaryFactory().get_dictionary("cy")
    forms = sorted(dictionary)
    for form in ["", "!", "žžž", forms[-1], *forms[::97], *(form + "q" for form in forms[::997])]:
        assert listed(form, "cy") == dictionary.get(form, "")


@pytest.mark.parametrize(
    ("damage", "computations"),
    [
        (lambda content: content, 1),
        (lambda content: b"", 2),
        (lambda content: content[:-3], 2),
        (lambda content: content.replace(b"kiri", b"kari"), 2),
    ],
)
def test_a_cached_file_is_used_only_while_it_is_whole(damage, computations, tmp_path, monkeypatch):
    monkeypatch.setenv("CZEST_CACHE", str(tmp_path))
    calls = []

    def compute():
        calls.append(1)
        return {"kirjas": "kiri"}

    kept("sample", compute)
    (path,) = tmp_path.rglob("sample*")
    path.write_bytes(damage(path.read_bytes()))
    assert kept("sample", compute) == kept("sample", compute) == {"kirjas": "kiri"}
    assert len(calls) == computations


def test_a_cache_that_is_unwritable_or_full_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CZEST_CACHE", str(tmp_path / "file"))
    assert kept("sample", lambda: "kiri") == "kiri"

    def fill_disk(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("CZEST_CACHE", str(tmp_path))
    monkeypatch.setattr("pathlib.Path.write_bytes", fill_disk)
    assert kept("sample", lambda: "kiri") == "kiri"
    assert not list(tmp_path.rglob("sample*"))
