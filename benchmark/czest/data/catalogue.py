"""The datasets that have a name: the two papers' own, and those they use beside them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import czech_squad.release
import estcopa.release
from czech_squad.squad_format import check_offsets, flatten
from czest_io.archives import read_member
from czest_io.reading import check_file, decode
from czest_io.releases import warn_if_altered
from estcopa import xcopa
from morph_squad import InputError
from morph_squad.download import fetch

from .copa_rows import ANSWER, ITEM_COLUMNS, item_rows
from .dataset import Row, Task
from .files import parse_json, read_records
from .hub import read_hub
from .language import check_language, declared_language
from .qa_rows import QUESTION_COLUMNS, questions_in, read_questions

SAMPLE = Path(__file__).parent / "sample"
SQUAD_URL = "https://rajpurkar.github.io/SQuAD-explorer/dataset"
COPA_URL = "https://raw.githubusercontent.com/drwiner/COPA/0d59e0efc834004be53ba7569a7793ea8fb13741/datasets"
SOCIAL_IQA_URL = "https://storage.googleapis.com/ai2-mosaic/public/socialiqa"
SQAD_REPO = "Pehy/cs_sqad-3.0"
SQAD_REVISION = "f9e71384a8f7285412360cecabb7a852f49adbb9"
CHECKSUMS = {
    "train-v1.1.json": "sha256:3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
    "dev-v1.1.json": "sha256:95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
    "train-v2.0.json": "sha256:68dcfbb971bd3e96d5b46c7177b16c1a4e7d4bdef19fb204502738552dede002",
    "dev-v2.0.json": "sha256:80a5225e94905956a6446d296ca1093975c4d3b3260f1d6c8f68bc2ab77182d8",
    "copa-dev.xml": "sha256:6251d7d99de4cbc6a2c3323923213e5e73071d286039b97a0908736e2be093bc",
    "copa-test.xml": "sha256:640824681bde78a7592726504d7d9bab294e5de26072d973307fa80d34919d92",
    "socialiqa-train-dev.zip": "sha256:ee073914a0fc33265cfbcfc50ec20df9b2e07809c3f420f599138d1f394ef5c3",
}
_HINT = "To use a local copy, add it to the dataset's name: NAME:CONFIG:SPLIT=PATH."
_NO_COPY = "So it is no copy of this dataset. To evaluate or train on it, name the file itself."


@dataclass(frozen=True)
class Builtin:
    """A named dataset. The first of its configs is the default."""

    task: Task
    langs: dict[str, str]  # by config
    sizes: dict[str, dict[str, int]]  # of the release, by config and split
    read: Callable[[str, str, Path | None], list[Row] | None]  # config, split, local copy; None if the copy lacks it
    note: str | None = None

    def rows(self, config: str, split: str, source: Path | None) -> list[Row] | None:
        """As `read`, but a local copy must be in the dataset's language."""
        rows = self.read(config, split, source)
        if source and rows:
            check_language(rows, self.langs[config], str(source), _NO_COPY)
        return rows


def _check_declared(declared: str | None, lang: str, source: Path | None) -> None:
    if declared not in (None, lang):
        raise InputError(f"{source} is in the language {declared!r:.60}, not {lang!r}. {_NO_COPY}")


def _squad_rows(content: bytes, name: str, lang: str, source: Path | None) -> list[Row]:
    match parse_json(decode(content, name), name):
        case [dict(document)]:
            _check_declared(declared_language([document.get("lang")]), lang, source)
            return flatten(document, name)
    raise InputError(f"{name} is not in SQuAD's format, which is one JSON object.")


def _content(source: Path | None, base_url: str, name: str, member: str | None = None) -> bytes | None:
    content = read_member([source or fetch(f"{base_url}/{name}", CHECKSUMS[name], hint=_HINT)], member or name)
    if source and content and not member:
        warn_if_altered(content, CHECKSUMS[name], name)
    return content


def _czech_squad(config: str, split: str, source: Path | None) -> list[Row] | None:
    content = czech_squad.release.find_splits(config, source, [split]).get(split)
    if content is None:
        return None
    name = f"Czech SQuAD {czech_squad.release.file_name(config, split)}"
    rows = _squad_rows(content, name, "cs", source)
    check_offsets(rows, name)
    return rows


def _squad(config: str, split: str, source: Path | None) -> list[Row] | None:
    name = czech_squad.release.file_name(config, split)
    content = _content(source, SQUAD_URL, name)
    return None if content is None else _squad_rows(content, name, "en", source)


def _sqad(config: str, split: str, source: Path | None) -> list[Row]:
    if source:
        questions = read_questions(source)
        _check_declared(questions.lang, "cs", source)
        return questions.rows
    return questions_in(read_hub(SQAD_REPO, None, split, QUESTION_COLUMNS, SQAD_REVISION), SQAD_REPO).rows


def _estcopa(config: str, split: str, source: Path | None) -> list[Row] | None:
    rows = estcopa.release.read_split(config, split, source)
    if source and (content := read_member([source], f"{config}/{split}.jsonl")):
        items = parse_json(decode(content, source), source)
        _check_declared(declared_language(item.get("lang") for item in items), "et", source)
    return rows


def _xcopa(config: str, split: str, source: Path | None) -> list[Row] | None:
    name = f"{xcopa.FOLDERS[config]}/{xcopa.FILES[split]}"
    path = source or xcopa.download(config, split, _HINT)
    content = check_file(path).read_bytes() if path.suffix == ".jsonl" else read_member([path], name)
    return None if content is None else xcopa.read_split(content, config, split)


def _copa(config: str, split: str, source: Path | None) -> list[Row] | None:
    content = _content(source, COPA_URL, "copa-test.xml" if split == "test" else "copa-dev.xml")
    if content is None:
        return None
    # SuperGLUE's split of the original development set.
    part = {"train": slice(400), "validation": slice(400, None), "test": slice(None)}[split]
    return [
        {
            **{key: item.findtext(tag) for key, tag in (("premise", "p"), ("choice1", "a1"), ("choice2", "a2"))},
            "question": item.attrib["asks-for"],
            "label": int(item.attrib["most-plausible-alternative"]) - 1,
            "idx": idx,
        }
        for idx, item in enumerate(ElementTree.fromstring(content).findall("item")[part])
    ]


def _social_iqa(config: str, split: str, source: Path | None) -> list[Row] | None:
    stem = "train" if split == "train" else "dev"
    lines, labels = (
        _content(source, SOCIAL_IQA_URL, "socialiqa-train-dev.zip", member)
        for member in (f"{stem}.jsonl", f"{stem}-labels.lst")
    )
    if lines is None or labels is None:
        return None
    return [
        {
            "premise": f"{row['context']} {row['question']}",
            **{f"choice{number}": row[f"answer{letter}"] for number, letter in enumerate("ABC", 1)},
            "question": ANSWER,
            "label": int(label) - 1,
            "idx": idx,
        }
        for idx, (row, label) in enumerate(zip(parse_json(decode(lines, stem), stem), labels.split(), strict=True))
    ]


def _sample(config: str, split: str, source: Path | None) -> list[Row]:
    if source:
        raise InputError("The sample is part of the package and takes no local copy.")
    if config == "cs":
        return read_questions(SAMPLE / "czech_qa.json").rows
    return item_rows(read_records(SAMPLE / "estonian_copa.jsonl", ITEM_COLUMNS), "the sample")


_SAMPLE_NOTE = "The sample is model-written and model-labelled. It is for trying commands, not for reporting scores."
_XCOPA = {"validation": 100, "test": 500}
BUILTINS = {
    "czech_squad": Builtin("qa", {"v2.0": "cs", "v1.1": "cs"}, czech_squad.release.QUESTIONS, _czech_squad),
    "squad": Builtin(
        "qa",
        {"v1.1": "en", "v2.0": "en"},
        {"v1.1": {"train": 87_599, "validation": 10_570}, "v2.0": {"train": 130_319, "validation": 11_873}},
        _squad,
    ),
    "sqad": Builtin(
        "qa",
        {"v3.0": "cs"},
        {"v3.0": {"train": 6_250, "validation": 570, "test": 843}},
        _sqad,
        f"This is the filtered copy of SQAD at {SQAD_REPO}. Some answers are ano or ne, which no span can give.",
    ),
    "sample_qa": Builtin("qa", {"cs": "cs"}, {"cs": {"test": 30}}, _sample, _SAMPLE_NOTE),
    "estcopa": Builtin(
        "copa",
        dict.fromkeys(estcopa.release.CONFIGS, "et"),
        dict.fromkeys(estcopa.release.CONFIGS, estcopa.release.ITEMS),
        _estcopa,
    ),
    "xcopa": Builtin("copa", {"et": "et", "translation-et": "en"}, dict.fromkeys(xcopa.FOLDERS, _XCOPA), _xcopa),
    "copa": Builtin("copa", {"en": "en"}, {"en": {"train": 400, **_XCOPA}}, _copa),
    "social_iqa": Builtin("copa", {"en": "en"}, {"en": {"train": 33_410, "validation": 1_954}}, _social_iqa),
    "sample_copa": Builtin("copa", {"et": "et"}, {"et": {"test": 20}}, _sample, _SAMPLE_NOTE),
}
