import json


def squad_file(path, paragraphs, **top):
    """Write `{context: [question, …]}` as SQuAD JSON, and give the path."""
    article = {"title": "T", "paragraphs": [{"context": text, "qas": qas} for text, qas in paragraphs.items()]}
    path.write_text(json.dumps({**top, "data": [article]}), encoding="utf-8")
    return path
