"""Small datasets in their upstream formats."""

import io
import json
import zipfile


def squad(*questions, context=" Most stojí v Písku.", version="1.1"):
    """SQuAD JSON from (id, answer or None, offset) triples."""
    qas = [
        {
            "id": key,
            "question": "Kde?",
            "answers": [{"text": text, "answer_start": start, "text_translated": "Písek"}] if text else [],
        }
        for key, text, start in questions
    ]
    document = {"version": version, "data": [{"title": "Most", "paragraphs": [{"context": context, "qas": qas}]}]}
    return json.dumps(document, ensure_ascii=False).encode()


def copa(count, hidden=False, shift=0):
    """Items whose label is idx mod 2, and whose every third question asks for the cause."""
    return jsonl(
        {
            "premise": f"Eeldus {idx}.",
            "choice1": "Esimene.",
            "choice2": "Teine.",
            "question": "effect" if (idx + shift) % 3 else "cause",
            "label": -1 if hidden else idx % 2,
            "idx": idx,
        }
        for idx in range(count)
    )


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_tree(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def holds(whole, part):
    """Whether all of a stored JSON value is in another, which may have further keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return len(whole) == len(part) and all(map(holds, whole, part)) if isinstance(part, list) else whole == part
