from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from metric.shortcuts import one, same
from morph_squad import load_analyzer, score
from morph_squad.overlap import pair_words

quick = settings(derandomize=True, deadline=None, max_examples=120, database=None)

PIECES = "Praha Praze Jan Jana Janu ženu žena hnát nemožný možné v ve a the 1 000 5 , . - – „ % : A. Černá černý Ealyho"
PIECES += " DNA dna MW mW mw M m CO Co"
words = st.sampled_from(PIECES.split())
phrases = st.lists(words | st.just(" ") | words.map(" {} ".format), max_size=6).map("".join)
answers = phrases | st.text(st.characters(), max_size=12)
matches = st.sampled_from(["squad", "surface", "lemma"])


@quick
@given(answers, matches, st.sampled_from(["cs", "en"]))
def test_an_answer_matches_itself(text, match, lang):
    assert one(text, text + " ", match, lang=lang, version="2.0") == (100, 100)


@quick
@given(answers, answers, matches)
def test_matching_is_symmetric_and_exact_match_never_exceeds_f1(a, b, match):
    exact, f1 = one(a, b, match, version="2.0")
    assert (exact, f1) == one(b, a, match, version="2.0")
    assert 0 <= exact <= f1 <= 100


@quick
@given(phrases, phrases)
def test_lemma_forgives_all_that_surface_does(a, b):
    assert all(lemma >= surface for lemma, surface in zip(one(a, b), one(a, b, "surface"), strict=True))


@quick
@given(phrases, phrases, st.sampled_from([("ženu", "žena"), ("Karla", "Karel"), ("nemožného", "nemožný")]))
def test_a_word_matches_its_lemma_whatever_its_neighbours(before, after, pair):
    assert same(*(f"{before} {word} {after}" for word in pair))


@quick
@given(answers)
def test_words_are_slices_of_the_text_in_order(text):
    position = 0
    for word in load_analyzer().words(text):
        assert position <= word.start < word.end
        assert text[word.start : word.end] == word.text
        assert word.form in word.lemmas
        position = word.end


rows = st.tuples(
    phrases, st.lists(phrases, max_size=2), st.sampled_from([0, 0.5, 0.7]), st.sampled_from(["A", "B", None])
)


@settings(quick, max_examples=40)
@given(st.lists(rows, min_size=1, max_size=8), matches, st.randoms())
def test_row_order_changes_nothing(table, match, random):
    predictions = [{"id": i, "prediction_text": row[0], "no_answer_probability": row[2]} for i, row in enumerate(table)]
    references = [{"id": i, "answers": row[1], "title": row[3]} for i, row in enumerate(table)]
    before = score(predictions, references, match)
    random.shuffle(predictions)
    random.shuffle(references)
    assert score(predictions, references, match) == before


readings = st.lists(st.frozensets(st.sampled_from("abcde"), min_size=1, max_size=2), max_size=5)


@quick
@given(readings, readings)
def test_pairing_finds_as_many_pairs_as_trying_every_order(left, right):
    padded = right + [frozenset()] * (len(left) - len(right))
    most = max(sum(bool(a & b) for a, b in zip(left, order, strict=False)) for order in permutations(padded))
    pairs = pair_words(left, right)
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs) == most
    assert all(left[i] & right[j] for i, j in pairs)
