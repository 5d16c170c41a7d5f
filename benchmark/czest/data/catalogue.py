"""The datasets that have a name: the two papers' own, and those they use beside them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import czech_squad.release
import estcopa.release
from czech_squad.squad_format import check_offsets
from czest.base.notes import collecting_notes, warnings_as_notes
from czest.base.types import Row
from czest_io.archives import read_member
from czest_io.reading import check_file, decode
from czest_io.releases import AlteredWarning, warn_if_altered, warn_if_resized
from estcopa import xcopa
from morph_squad import InputError
from morph_squad.download import fetch

from .copa import ANSWER, COPA
from .dataset import Data, DataRecord, Schema, Split
from .files import parse_json
from .hub import read_hub
from .language import check_language, declared_language
from .qa import QA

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
class Export:
    """What `czest export` needs of a dataset."""

    builder: str  # the module that has its `FEATURES`
    origin: str  # for the card, as is `columns`
    columns: str


@dataclass(frozen=True)
class Dataset:
    """A named dataset. The first of its configs is the default."""

    schema: Schema
    read: Callable[[str, str, Path | None], list[Row] | None]  # config, split, local copy; None if the copy lacks it
    _: KW_ONLY
    langs: dict[str, str]  # by config
    sizes: dict[str, dict[str, int]]  # of the release, by config and split
    title: str
    makers: str = ""  # what follows the title in a credit
    licence: str
    homepage: str = ""
    citation: str = ""
    note: str | None = None
    is_sample: bool = False  # part of the package
    export: Export | None = None

    @property
    def credit(self) -> str:
        return f"{self.title} {self.makers}".strip()


def read_builtin(split: Split, source: Path | None) -> Data | None:
    """The split as it is downloaded, or as the local copy `source` has it. None if that lacks it."""
    dataset, name = DATASETS[split.dataset], str(split)
    try:
        with collecting_notes() as notes, warnings_as_notes() as caught:
            if (rows := dataset.read(split.config, split.split, source)) is None:
                return None
            warn_if_resized(name.replace(":", " "), len(rows), dataset.sizes[split.config][split.split])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError, ElementTree.ParseError) as error:
        raise InputError(f"{source or 'The download'} is not in the upstream format of {name}: {error}") from error
    data = Data(
        name,
        dataset.schema,
        rows,
        dataset.langs[split.config],
        split.config,
        tuple(filter(None, [dataset.note, *notes])),
        builtin=split,
        altered=any(each.category is AlteredWarning for each in caught),
        label=name,
    )
    if source and rows:
        check_language(replace(data, name=str(source)), data.lang, _NO_COPY)
    return data


def is_release(record: DataRecord) -> bool:
    """Whether recorded data is a built-in split at its published size, and not known to differ in content."""
    split = record.builtin
    if split is None or split.dataset not in DATASETS or record.altered:
        return False
    size = DATASETS[split.dataset].sizes.get(split.config, {}).get(split.split)
    return size is not None and size == record.total


def _check_declared(declared: str, lang: str, source: Path | None) -> None:
    if declared not in ("", lang):
        raise InputError(f"{source} is in the language {declared!r:.60}, not {lang!r}. {_NO_COPY}")


def _squad_rows(content: bytes, name: str, lang: str, source: Path | None) -> list[Row]:
    match parse_json(decode(content, name), name):
        case [dict(document)]:
            _check_declared(declared_language([document.get("lang")]), lang, source)
            return QA.from_nested(document, name).rows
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
        questions = QA.from_file(source)
        _check_declared(questions.lang, "cs", source)
        return questions.rows
    return QA.from_records(read_hub(SQAD_REPO, None, split, QA.columns, SQAD_REVISION), SQAD_REPO).rows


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
    schema, name = (QA, "czech_qa.json") if config == "cs" else (COPA, "estonian_copa.jsonl")
    return schema.from_file(SAMPLE / name).rows


_SAMPLE_NOTE = "The sample is model-written and model-labelled. It is for trying commands, not for reporting scores."
_XCOPA = {"validation": 100, "test": 500}
DATASETS = {
    "czech_squad": Dataset(
        QA,
        _czech_squad,
        langs={"v2.0": "cs", "v1.1": "cs"},
        sizes=czech_squad.release.QUESTIONS,
        title="Czech SQuAD",
        makers="(Macková and Straka 2020), a translation of SQuAD (Rajpurkar et al. 2016, 2018)",
        licence=czech_squad.release.LICENCE,
        homepage=czech_squad.release.HOMEPAGE,
        citation=czech_squad.release.CITATION,
        export=Export(
            "czech_squad.builder",
            origin="SQuAD (Rajpurkar et al. 2016, 2018) machine-translated into Czech by Macková and Straka (2020). "
            "Answerable questions were kept only where the translated answer was found in the translated paragraph. "
            "`validation` is SQuAD's dev set, on which the paper reports.",
            columns="Rows have the columns of `rajpurkar/squad_v2`. `answers_translated` holds each answer as it was "
            "translated on its own.",
        ),
    ),
    "squad": Dataset(
        QA,
        _squad,
        langs={"v1.1": "en", "v2.0": "en"},
        sizes={"v1.1": {"train": 87_599, "validation": 10_570}, "v2.0": {"train": 130_319, "validation": 11_873}},
        title="SQuAD",
        makers="(Rajpurkar et al. 2016, 2018)",
        licence="cc-by-sa-4.0",
    ),
    "sqad": Dataset(
        QA,
        _sqad,
        langs={"v3.0": "cs"},
        sizes={"v3.0": {"train": 6_250, "validation": 570, "test": 843}},
        title="SQAD 3.0",
        makers="(Medveď and Horák), on texts of the Czech Wikipedia",
        licence="cc-by-sa-3.0",  # LINDAT lists it under LGPL-3.0, and czech-bench under the terms of its texts
        note=f"This is the filtered copy of SQAD at {SQAD_REPO}. Some answers are ano or ne, which no span can give.",
    ),
    "sample_qa": Dataset(
        QA,
        _sample,
        langs={"cs": "cs"},
        sizes={"cs": {"test": 30}},
        title="czest's model-written Czech sample",
        licence="mit",
        note=_SAMPLE_NOTE,
        is_sample=True,
    ),
    "estcopa": Dataset(
        COPA,
        _estcopa,
        langs=dict.fromkeys(estcopa.release.CONFIGS, "et"),
        sizes=dict.fromkeys(estcopa.release.CONFIGS, estcopa.release.ITEMS),
        title="EstCOPA",
        makers="(Kuulmets, Tättar and Fishel 2022), a translation of COPA (Roemmele et al. 2011)",
        licence=estcopa.release.LICENCE,
        homepage=estcopa.release.HOMEPAGE,
        citation=estcopa.release.CITATION,
        export=Export(
            "estcopa.builder",
            origin="COPA (Roemmele et al. 2011) in Estonian, by Kuulmets, Tättar and Fishel (2022). `mtee` is the "
            "machine translation, and `human` its post-edited version. Upstream hides the test labels; these are "
            "joined by `idx` from XCOPA (Ponti et al. 2020, CC BY 4.0).",
            columns="Rows have SuperGLUE's columns, and `label` counts from 0.",
        ),
    ),
    "xcopa": Dataset(
        COPA,
        _xcopa,
        langs={"et": "et", "translation-et": "en"},
        sizes=dict.fromkeys(xcopa.FOLDERS, _XCOPA),
        title="XCOPA",
        makers="(Ponti et al. 2020)",
        licence="cc-by-4.0",
    ),
    "copa": Dataset(
        COPA,
        _copa,
        langs={"en": "en"},
        sizes={"en": {"train": 400, **_XCOPA}},
        title="COPA",
        makers="(Roemmele et al. 2011)",
        licence="bsd-2-clause",
    ),
    "social_iqa": Dataset(
        COPA,
        _social_iqa,
        langs={"en": "en"},
        sizes={"en": {"train": 33_410, "validation": 1_954}},
        title="Social IQa",
        makers="(Sap et al. 2019)",
        licence="cc-by-4.0",
    ),
    "sample_copa": Dataset(
        COPA,
        _sample,
        langs={"et": "et"},
        sizes={"et": {"test": 20}},
        title="czest's model-written Estonian sample",
        licence="mit",
        note=_SAMPLE_NOTE,
        is_sample=True,
    ),
}
