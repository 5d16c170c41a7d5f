import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metric.shortcuts import references
from morph_squad import explain, paired_test, score

# Language | question | gold answer | replies that give it | replies that do not
CASES = """
cs | | Karel Čapek | Napsal ji Karel Čapek. / Je od **Karla Čapka**. / K. Čapek / Ne Hašek, ale Karel Čapek. | Josef Čapek a Karel Poláček / Josef Čapek, Karel Poláček / Čapek / J. Čapek
cs | | Praha | Bylo to v Praze, ne v Brně. / V Praze a ne v Brně. / Není pochyb, že v Praze. / Odpověď:⏎⏎Praha | Nebylo to v Praze. / Praha to není. / V Brně, nikoli v Praze. / Není pravda, že v Praze. / V Praze nebo v Brně.
cs | | Praha | Nevím jistě, ale myslím, že Praha. / Neuspěl a odjel do Prahy. / Nechal to postavit v Praze. / V Praze. Víc nevím. | Nevím, zda to byla Praha. / Nemohu to určit. Praha je jedna z možností. / O Praze nemám informace. / Byla to Praha?
cs | | po smrti | Až po jeho smrti. / smrt | Ještě před smrtí. / Před jeho smrtí.
cs | | v roce 1990 | Stalo se to roku 1990. / 1990 | Před rokem 1990. / V roce 1991. / V roce 1990 nebo 1991.
cs | | z Prahy do Brna | Jel do Brna z Prahy. | Jel z Brna do Prahy.
cs | | 3 | Měl tři děti. / Se třemi dětmi. / Byl třetí. | Měl třináct dětí. / Dvacet tři. / Tři sta. / Asi 3,5.
cs | | 3. místo | Skončil na třetím místě. | Skončil na čtvrtém místě.
cs | | dva tisíce tři sta dvacet | Bylo jich 2 320. | Bylo jich 2 300.
cs | | 1 500 000 | Asi 1,5 milionu lidí. | Asi 15 milionů lidí.
cs | Kolik měl lodí? | 1 | Měl jen jednu. | Byl jedním z rejdařů. / První loď koupil v Janově.
cs | | 2. května 1956 | Narodil se 2. 5. 1956. / 1956-05-02 / Druhého května roku 1956. | 5. 2. 1956 / V květnu 1956. / Žil od 2. června 1956 do 7. května 1990.
cs | | 5 km | Měří pět kilometrů. | Měří 5 m. / Měří pět metrů.
cs | | 1914–1918 | Od roku 1914 do roku 1918. / V letech 1914 až 1918. | V letech 1914 až 1917.
cs | Kolik měl synů a dcer? | dva syny a tři dcery | Měl 3 dcery a 2 syny. | Měl tři syny a dvě dcery.
cs | | prezident Tomáš Garrigue Masaryk | Byl to Tomáš Masaryk. / T. G. Masaryk / profesor Tomáš G. Masaryk | Jan Masaryk / Tomáš Jan Masaryk
cs | | Karel IV. | Založil ji císař Karel IV. roku 1348. | Založil ji Karel VI.
cs | Jak se jmenoval bratr Karla Čapka? | Josef Čapek | Jmenoval se Josef. | Byl to Josef Lada. / Bratr Karla Čapka byl malíř.
cs | Ve které řadě se vysílal 3. díl? | 3 | 3. díl se vysílal ve 3. řadě. | 3. díl se vysílal ve 2. řadě.
cs | Je větší Brno, nebo Ostrava? | Brno | Je větší Brno. / Brno je větší než Ostrava. | Ostrava je větší než Brno. / Ptáte se, zda je větší Brno, nebo Ostrava.
cs | Která země smlouvu nepodepsala? | Polsko | Smlouvu nepodepsalo Polsko. | Polsko to nebylo.
cs | | nebyl zvolen | Nakonec zvolen nebyl. | Nakonec byl zvolen.
en | | Paris | It is Paris, not Lyon. / I'm not sure, but I think it's Paris. / Not only Paris. | It isn't Paris. / Paris is not the capital. / Lyon rather than Paris. / I don't know whether it was Paris. / I cannot say. Paris has many.
en | | 123 | There were one hundred and twenty-three. | There were one hundred and twenty.
en | | 22 | He was twenty-second. | It took twenty seconds.
en | | 2 | There were two. | It took 30 seconds.
et | | 100 | Neid oli sada. | Neid oli kakssada.
en | | 1984 | In nineteen eighty-four. | Some time before 1984. / It is unclear whether it was 1984.
en | | September 5, 1990 | On the fifth of September, 1990. | On the sixth of September, 1990.
cs | | 10 let | Trvalo to deset let. | Trvalo to 10 dní.
cs | | řeka Labe | Leží na Labi. | Leží na řece Odře.
cs | | Bílá hora | Na Bílé hoře. | U bílé věže.
cs | | Rembrandt | Je to Rembrandtův obraz. | Je to Rubensův obraz.
cs | Kde se narodil? | Brno, Česko | Narodil se v Brně v Česku. | Narodil se v Česku. / V Brně na Slovensku.
cs | | před válkou | Před druhou světovou válkou. | Po druhé světové válce.
cs | | 15. března 1939 | Dne 15.3.1939. | Před 15. březnem 1939. / Po 15. březnu 1939.
cs | | 5 | Měl pět dětí. / Zůstalo jich bez otce pět. | Měl více než pět dětí. / Méně než 5.
cs | Kde sídlí Univerzita Karlova v Praze? | Praha | Sídlí v Praze. | Univerzita Karlova v Praze sídlí v Brně.
cs | | Jan Novák | Napsal to Jan Novak. | Napsal to Jan Nováček.
cs | | 5 ml | Je tam 5 mL vody. | Je tam 5 Ml vody.
en | | US | It is in the U.S. / It is in the U.S. The rest is not. | It is in the U.K.
en | | U.S. | It is in the US. | It is in the UK.
en | | J. K. Rowling | It is by Joanne K. Rowling. / J.K. Rowling wrote it. | It is by M. K. Rowling.
en | | Paris | It is Paris. The other city is not. / It is Paris. A river is not needed. | It is not the city of Paris.
en | | John A. Macdonald | It was John A. Macdonald. / It was John Macdonald. | It was John B. Macdonald.
en | | vitamin A | Vitamin A is the one. | It is a vitamin. / Vitamin C is a good one.
et | | pärast sõda | See juhtus pärast sõda. / See juhtus sõja järel. | See juhtus sõja ajal. / See juhtus sõja eel.
et | | Tartu | Ta valis Tallinna asemel Tartu. | Ta valis Tartu asemel Tallinna.
en | | 1066 | It was in 1066. | It was in 1066 BC.
en | In which year BC did he die? | 44 | He died in 44 BC. | He died in 43 BC.
cs | | 5 | Bylo pět stupňů. | Bylo minus 5 stupňů. / Bylo to roku 5 př. n. l.
en | | Vancouver | It is in Vancouver BC. | It is in Victoria BC.
en | In which year BCE did he die? | 44 | He died in 44 BC. | He died in 43 BC.
cs | Kterého roku před naším letopočtem zemřel? | 44 | Zemřel roku 44 př. n. l. | Zemřel roku 43 př. n. l.
cs | | 500 | Bylo jich plus mínus 500. | Bylo to roku 500 před naším letopočtem.
en | | 3rd | She came third. | She had three.
en | | May 2, 1956 | On 2 May 1956. / On May 2nd, 1956. / 5/2/1956 | On May 3, 1956. / 2/5/1956
en | | President John F. Kennedy | It was John Kennedy. / It was John Fitzgerald Kennedy. | It was Robert F. Kennedy. / It was John Q. Kennedy.
en | | after the war | It came after the long war. | It came before the war.
en | | $20 | It cost twenty dollars. | It cost £20.
en | Who did not sign? | Poland | Poland didn't sign. | It was not Poland.
et | | Tallinn | Ta sündis Tallinnas. / Mitte Tartus, vaid Tallinnas. | Ta ei sündinud Tallinnas. / See pole Tallinn. / Ma ei tea, kas see oli Tallinn.
et | | 23 | Neid oli kakskümmend kolm. | Neid oli kolm.
et | | 3. korrus | Ta elab kolmandal korrusel. | Ta elab teisel korrusel.
et | | 24. veebruaril 1918 | See juhtus 24.02.1918. / 1918. aasta 24. veebruaril. | See juhtus 24.03.1918.
et | | pärast sõda | See ehitati pärast sõda. | See ehitati enne sõda.
et | | president Lennart Meri | Selle kirjutas Lennart Georg Meri. | Selle kirjutas Arnold Meri.
"""  # noqa: E501


def cases():
    for line in CASES.strip().splitlines():
        lang, question, gold, right, wrong = (cell.strip() for cell in line.split("|"))
        for replies, expected in ((right, 100), (wrong, 0)):
            for reply in replies.split(" / "):
                yield lang, question, gold, reply.replace("⏎", "\n"), expected


@pytest.mark.parametrize(("lang", "question", "gold", "reply", "expected"), list(cases()))
def test_replies(lang, question, gold, reply, expected):
    (found,) = explain({1: reply}, [{"id": 1, "answers": [gold], "question": question}], lang=lang, contains=True)
    assert found["contains"] == expected, found["contains_reason"]


GOLD = references(a=["Brno", "Praha"], b=["Labe"], c=[], d=[], e=["Odra"])
REPLIES = {"a": "Je to v Praze.", "b": "Labe to není.", "c": "", "d": "Nevím.", "e": "Odra"}


@pytest.mark.parametrize("match", ["lemma", "surface", "squad"])
def test_it_is_a_measure_like_the_others(match):
    plain, result = (score(REPLIES, GOLD, match, contains=on, per_question=True) for on in (False, True))
    assert [row["contains"] for row in result["per_question"]] == [100, 0, 100, 0, 100]
    assert (result["contains"], result["NoAns_contains"], result["exact"]) == (60, 50, 40)
    assert result["ci"]["contains"][0] < 60 < result["ci"]["contains"][1]
    assert "contains" in result["signature"] and "contains" not in str(plain)
    test = paired_test(REPLIES, REPLIES | {"b": "Je to Labe."}, GOLD, match, contains=True)
    assert (test["contains"]["difference"], test["exact"]["difference"]) == (20, 0)


def test_explain_gives_reasons():
    a, b, *_ = explain(REPLIES, GOLD, contains=True)
    assert (a["contains_reason"], b["contains_reason"]) == ("found “Praze”", "“Labe” is negated")


def test_abstaining_by_threshold_and_missing_predictions():
    rows = [{"id": key, "prediction_text": "Je to Praha.", "no_answer_probability": 0.9} for key in "ac"]
    with pytest.warns(UserWarning, match="no prediction"):
        result = score(rows, GOLD, contains=True, no_answer_threshold=0.5, per_question=True)
    assert [row["contains"] for row in result["per_question"]] == [0, 0, 100, 0, 0]


@pytest.mark.parametrize(("lang", "match"), [("cy", "lemma"), ("yo", "surface")])
def test_a_language_without_wording_is_marked(lang, match):
    with pytest.warns(UserWarning, match="any mention counts"):
        result = score({"q": "Ja, Berlin."}, references(q=["Berlin"]), match, lang, contains=True)
    assert result["contains"] == 100 and "-mentions" in result["signature"]


PIECES = st.from_regex(r"Praha|ne|a|nebo|v|po|tři|sto|3|2\. 5\.|1956|K\.|IV|král|rok|the|[$?,()…\n-]", fullmatch=True)
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=8).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS, TEXTS, TEXTS, st.sampled_from(["cs", "et", "en"]), st.sampled_from(["lemma", "squad"]))
def test_it_is_never_below_exact_match(reply, gold, question, lang, match):
    rows = [{"id": key, "answers": [gold], "question": question} for key in "ab"]
    for row in score({"a": reply, "b": gold}, rows, match, lang, contains=True, per_question=True)["per_question"]:
        assert row["contains"] >= row["exact"]


@pytest.mark.parametrize("piece", ["ne Praha ", "sto tisíc ", "K. ", "1. 1. ", "\n "])
def test_a_model_that_loops_is_judged_in_linear_time(piece):
    def seconds(length):
        start = time.process_time()
        score({"q": piece * (length // len(piece))}, references(q=["Praha"]), contains=True)
        return time.process_time() - start

    seconds(100)
    assert seconds(40_000) < 40 * seconds(4_000) + 0.2


def test_a_long_answer_in_a_looping_reply_is_judged_in_seconds():
    start = time.process_time()
    assert (
        score({"q": "Nevím " + "ha " * 10_000}, references(q=["ha " * 100]), lang="cs", contains=True)["contains"] == 0
    )
    assert time.process_time() - start < 10
