from morph_squad import score


def references(**answers):
    return [{"id": key, "answers": {"text": texts, "answer_start": [0] * len(texts)}} for key, texts in answers.items()]


def one(gold, prediction, match="lemma", **settings):
    """Exact match and F1 of one prediction."""
    result = score({"q": prediction}, references(q=[gold] if isinstance(gold, str) else gold), match, **settings)
    return result["exact"], round(result["f1"], 2)


def same(gold, prediction, match="lemma", **settings):
    return one(gold, prediction, match, **settings)[0] == 100
