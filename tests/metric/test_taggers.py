import gc
import hashlib
import io
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from metric.pairs import INFLECTION_KINDS, accepted, misjudged, standin_rates, trap_pairs
from metric.shortcuts import one, references, same
from morph_squad import DownloadError, InputError, lindat, load_paper_analyzer, score, tagger_files
from morph_squad.derinet import DeriNet
from morph_squad.tagging import Tagger


@pytest.fixture
def tagger(shared):
    return shared / "morphology/cs-morfflex2-ud.tagger"


@pytest.fixture
def tiny(shared):
    return shared / "morphology/cs-tiny-no-derivator.tagger"


@pytest.fixture
def fragment(shared):
    return shared / "morphology/derinet-2-fragment.tsv"


def test_m5_markers_are_stripped_after_the_root_is_found(tagger):
    assert [same("Brnem", "brněnský", match, tagger=tagger) for match in ("lemma", "root", "paper")] == [0, 1, 1]
    assert not same("Brnem", "brněnský")


def test_paper_repeats_the_papers_verdicts(shared, tagger):
    pairs = trap_pairs(shared)
    assert accepted(pairs, match="paper", tagger=tagger) == [pair["derinet_root"] == "same" for pair in pairs]
    assert standin_rates(shared, match="paper", tagger=tagger)[0] == pytest.approx(60.6, abs=0.05)


def test_lemma_with_a_tagger(shared, tagger):
    pairs = [pair for pair in trap_pairs(shared) if pair["kind"] in INFLECTION_KINDS]
    assert [pair["gold"] for pair in misjudged(pairs, tagger=tagger)] == ["pět"]


def test_root_merges_derived_words_but_not_negation_degree_or_numbers(shared, tagger):
    kinds = ("case", "foreign_name", "negation", "degree", "number", "unicode_diacritics")
    pairs = [pair for pair in trap_pairs(shared) if pair["kind"] in kinds]
    assert [pair["gold"] for pair in misjudged(pairs, match="root", tagger=tagger)] == ["pět"]
    assert same("král", "království", "root", tagger=tagger)
    assert same("nezávislý", "nezávislost", "root", tagger=tagger)


def test_paper_tokens_have_offsets_forms_and_roots(tagger):
    assert load_paper_analyzer(tagger).tokens("😀 Brněnští – ne.") == [
        (0, 1, "😀", "😀"),
        (2, 10, "Brněnští", "Brno"),
        (11, 12, "-", "-"),
        (13, 15, "ne", "ne"),
        (15, 16, ".", "."),
    ]


def test_the_walk_to_the_root_agrees_with_morphoditas_formatter(shared, tagger):
    loaded = load_paper_analyzer(tagger)._tagger
    formatter = loaded._binding.DerivationFormatter.newRootDerivationFormatter(loaded._derivator)
    lines = (shared / "morphology/gold-cs-pud.tsv").read_text(encoding="utf-8").splitlines()
    lemmas = sorted({best.full_lemma for *_, best in loaded.tag(" ".join(line.split("\t")[0] for line in lines))})
    assert len(lemmas) > 4000
    roots = [loaded.raw_lemma(formatter.formatDerivation(lemma)) for lemma in lemmas]
    assert [loaded.ancestry(lemma, None)[-1] for lemma in lemmas] == roots


@pytest.mark.parametrize("match", ["lemma", "root", "paper"])
@pytest.mark.parametrize("noise", ["\0", "\ud800", "a-" * 20_000, "(" * 20_000], ids=["NUL", "surrogate", "a-", "("])
def test_text_that_breaks_the_binding_is_read_to_its_end(tagger, match, noise):
    assert same(f"{noise} Praha", f"{noise} Prahou", match, tagger=tagger)
    assert not same(f"{noise} Praha", f"{noise} Brno", match, tagger=tagger)


def test_a_running_analysis_keeps_its_tagger_alive(tiny):
    tokens = Tagger(tiny).tag("Je česko-německý. Je to tak.")
    first = next(tokens)
    gc.collect()
    assert list(tokens)[-1][:2] == (27, 28)
    assert first[2].full_lemma == "být"


def test_threads_can_share_a_tagger(tagger):
    rewrite = load_paper_analyzer(tagger).rewrite
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rewrite, ["v Plzni", "u Brna"] * 100)) == ["v plzeň", "u brno"] * 100


def test_files_that_are_no_tagger(shared, tiny, tmp_path):
    (tmp_path / "cut").write_bytes(tiny.read_bytes()[:5000])
    (tmp_path / "empty").touch()
    for path in (tmp_path / "cut", tmp_path / "empty", shared / "morphology/czech-morfflex2.0-220710.dict"):
        with pytest.raises(InputError, match="is not a MorphoDiTa tagger"):
            one("a", "b", tagger=path)
    for path in (tmp_path / "absent", tmp_path, "", "nul\0"):
        with pytest.raises(InputError, match="is not a file"):
            one("a", "b", "root", tagger=path)


@pytest.mark.parametrize("match", ["root", "paper"])
def test_roots_need_derivations(tiny, match):
    with pytest.raises(InputError, match="has no derivator"):
        one("a", "a", match, tagger=tiny)


def test_a_replaced_file_is_read_again(tiny, tmp_path):
    path = shutil.copyfile(tiny, tmp_path / "own.tagger")
    assert "analyzer:morphodita-26689b78dde4|" in score({"q": "je"}, references(q=["být"]), tagger=path)["signature"]
    path.write_bytes(b"")
    with pytest.raises(InputError, match="is not a MorphoDiTa tagger"):
        one("a", "b", tagger=path)


@pytest.mark.parametrize("match", ["root", "paper"])
def test_a_derinet_file_replaces_the_taggers_derivations(tagger, fragment, match):
    assert same("buňkou", "buněčného", match, tagger=tagger, derinet=fragment)
    assert not same("Brnem", "brněnský", match, tagger=tagger, derinet=fragment)
    assert "+derinet-" in score({"q": ""}, references(q=[]), match, tagger=tagger, derinet=fragment)["signature"]


@pytest.mark.parametrize("match", ["root", "paper"])
def test_a_derinet_file_serves_words_that_the_tagger_lacks(tiny, fragment, match):
    assert same("buňka", "buněčný", match, tagger=tiny, derinet=fragment)
    assert not same("buňka", "nitro", match, tagger=tiny, derinet=fragment)


def derinet(tmp_path, *lexemes):
    rows = [
        [key, "", lemma, "N", "", "", parent, "", "", json.dumps({"techlemma": technical})]
        for key, lemma, parent, technical in lexemes
    ]
    path = tmp_path / "derinet.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return DeriNet(path)


def test_derinet_homonyms_and_ids(tmp_path):
    trees = derinet(
        tmp_path,
        ("1.1", "jeřáb", "", "jeřáb-1_^(pták)"),
        ("1.10", "stroj", "", "stroj"),
        ("1.11", "jeřáb", "1.10", "jeřáb-2_^(stroj)"),
    )
    assert trees.ancestry("jeřáb-2_^(jiná_poznámka)", "jeřáb") == ["jeřáb", "stroj"]
    assert trees.ancestry("jeřáb-1", "jeřáb") == trees.ancestry("jeřáb-3", "jeřáb") == ["jeřáb"]


def test_broken_derinet_files(tmp_path):
    with pytest.raises(InputError, match=r"parent 9\.9"):
        derinet(tmp_path, ("0.0", "a", "9.9", "a"))
    with pytest.raises(InputError, match="its own ancestor"):
        derinet(tmp_path, ("0.0", "a", "0.1", "a"), ("0.1", "b", "0.0", "b")).ancestry("a", "a")
    with pytest.raises(InputError, match="no lexemes"):
        derinet(tmp_path)
    (tmp_path / "old.tsv").write_text("1\ta\ta\tN\t\n")
    with pytest.raises(InputError, match=r"line 1 .* 5 columns"):
        DeriNet(tmp_path / "old.tsv")


@pytest.fixture
def upstream(server, tiny, monkeypatch):
    """LINDAT and GitHub on the loopback server, both serving the toy tagger."""
    name, content, buffer = tagger_files.STOCK, tiny.read_bytes(), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{name}/{name}-pos_only.tagger", b"another model")
        archive.writestr(f"{name}/{name}.tagger", content)
    bundle = {"name": "ORIGINAL", "_links": {"bitstreams": {"href": f"{server.url}/files"}}}
    file = {"name": f"{name}.zip", "uuid": "zip", "checkSum": {"checkSumAlgorithm": "MD5", "value": "0"}}
    server.routes.update(
        {
            "/pid/find": b'{"uuid": "item"}',
            "/core/items/item/bundles": json.dumps({"_embedded": {"bundles": [bundle]}}).encode(),
            "/files": json.dumps({"_embedded": {"bitstreams": [file]}}).encode(),
            "/core/bitstreams/zip/content": buffer.getvalue(),
            "/authors.tagger": content,
        }
    )
    blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    monkeypatch.setattr(lindat, "API", server.url)
    monkeypatch.setattr(tagger_files, "STOCK_CHECKSUM", "sha256:" + hashlib.sha256(buffer.getvalue()).hexdigest())
    monkeypatch.setattr(tagger_files, "AUTHORS_URL", f"{server.url}/authors.tagger")
    monkeypatch.setattr(tagger_files, "AUTHORS_CHECKSUM", f"gitblob:{blob}")
    return server


DOWNLOADS = [
    ("root", None, "/core/bitstreams/zip/content"),
    ("paper", None, "/authors.tagger"),
    ("root", "paper", "/authors.tagger"),
    ("paper", "czech-morfflex2.1-pdtc2.0-250909", "/core/bitstreams/zip/content"),
]


@pytest.mark.parametrize(("match", "name", "path"), DOWNLOADS)
def test_named_taggers_are_downloaded_once(upstream, fragment, match, name, path):
    for _ in range(2):
        with pytest.warns(UserWarning, match="CC BY-NC-SA: for non-commercial"):
            assert same("je", "být", match, tagger=name, derinet=fragment)
    assert [request.path for request in upstream.requests].count(path) == 1


@pytest.mark.filterwarnings("ignore:the tagger")
@pytest.mark.parametrize(("match", "name", "path"), DOWNLOADS[:2])
def test_a_changed_download_is_refused_and_nothing_stands_in(upstream, match, name, path):
    upstream.routes[path] += b"changed"
    with pytest.raises(DownloadError, match="--tagger"):
        one("je", "být", match, tagger=name)


@pytest.mark.parametrize("match", ["lemma", "root"])
def test_a_pos_only_tagger_is_refused_since_it_cannot_tell_negation(tagger, monkeypatch, match):
    # By MorphoDiTa's manual, such a model is the same dictionary with each tag cut to two positions.
    full = Tagger.analyses
    monkeypatch.setattr(Tagger, "analyses", lambda *call: [each._replace(tag=each.tag[:2]) for each in full(*call)])
    with pytest.raises(InputError, match="pos_only"):
        same("možný", "nemožný", match, tagger=tagger)
