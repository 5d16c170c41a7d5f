"""Past a limit, the command refuses within a small budget of memory and time. Just below one, it does the job."""

import gzip
import io
import json
import subprocess
import sys
import tarfile
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

import czest
from czest import InputError
from czest.data.files import read_json
from czest.recipes.recipe import read_recipe
from czest.tasks.pretraining.corpus import open_corpus
from czest_io import archives
from czest_io.archives import read_member
from support.files import copa, squad, write_tree, zipped

GIB = 1024**3
MEMBER = "dev-v1.1.json"
CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1024**3, 1024**3))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from czest.cli.main import main
main()
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the caps")


@pytest.fixture
def capped(tmp_path, monkeypatch):
    """`czest score` with 1 GiB and 10 seconds of processor time."""
    write_tree(tmp_path, {"p.json": b'{"q": "Most"}', "gold.json": squad(("q", "Most", 1))})
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # each thread's buffers count towards the cap
        monkeypatch.setenv(name, "1")

    def run(*arguments):
        command = [sys.executable, "-c", CAPPED, "score", *arguments, "--json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2 * GIB + 1)


def zip_claiming(*sizes):
    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            for number, size in enumerate(sizes):
                archive.writestr(f"{number}/{MEMBER}", b"{}")
                archive.filelist[-1].file_size = size

    return write


def tar_of_zeros(name, gib):
    def write(path):
        info = tarfile.TarInfo(name)
        info.size = gib * GIB
        path.write_bytes(gzip.compress(info.tobuf()) + gzip.compress(bytes(1024**2)) * 1024 * gib)

    return write


def parquet_of(text, rows, groups=1, listed=False):
    def write(path):
        column = pyarrow.DictionaryArray.from_arrays(pyarrow.repeat(0, rows), [text])
        answers = pyarrow.StructArray.from_arrays([pyarrow.ListArray.from_arrays(range(rows + 1), column)], ["text"])
        table = pyarrow.table({"answers": answers} if listed else {"id": column, "answer": column})
        with pyarrow.parquet.ParquetWriter(path, table.schema, store_schema=False) as writer:
            for _ in range(groups):
                writer.write_table(table)

    return write


def of(content):
    return lambda path: path.write_bytes(content())


@linux
@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("large.json", sparse, "limit of 2 GiB"),
        ("deep.json", of(lambda: b"[" * 10_000_000), "limit is 100 levels"),
        ("context.json", of(lambda: squad(("q", "a", 0), context="a" * 1_000_001)), "`context` is over the limit"),
        ("answer.csv", of(lambda: b"id,answer\nq," + b"a" * 100_001), "id 'q': `answer` is over the limit of 100,000"),
        ("question.csv", of(lambda: b"id,answer,question\nq,a," + b"a" * 100_001), "`question` is over the limit"),
        ("texts.parquet", parquet_of("a" * 100_000, 30_000), "unpacked, is over the limit of 2 GiB"),
        ("list.parquet", parquet_of("a" * 100_000, 30_000, listed=True), "unpacked, is over the limit of 2 GiB"),
        ("rows.parquet", parquet_of("a", 1_000_000, groups=35), "unpacked, is over the limit of 2 GiB"),
        ("member.zip", zip_claiming(2 * GIB + 1), "limit of 2 GiB"),
        ("members.zip", zip_claiming(*[2 * GIB] * 5), "8 GiB unpacked"),
        ("member.tgz", tar_of_zeros(MEMBER, 3), "limit of 2 GiB"),
        ("other.tgz", tar_of_zeros("other", 9), "8 GiB unpacked"),
        ("zeros.gz", of(lambda: gzip.compress(bytes(1024**2)) * 9 * 1024), "does not hold"),
        ("nested.zip", of(lambda: zipped({"inner.zip": zipped({MEMBER: squad(("q", "Most", 1))})})), "does not hold"),
    ],
    ids=lambda value: value[:14] if isinstance(value, str) else "",
)
def test_past_a_limit_the_command_refuses(capped, tmp_path, name, write, cause):
    write(tmp_path / name)
    run = capped("p.json", f"squad={name}" if name.endswith(("zip", "gz")) else name)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1), run.stderr
    assert cause in run.stderr


@linux
def test_the_longest_answers_are_scored_within_the_same_budget(capped, tmp_path):
    units = ["ž", "1", "1.", ".111", "A. ", "a'", "-", "Praha ", " "]
    answers = [(unit * 100_000)[:99_998] + " x" for unit in units]
    gold = squad(*((number, text, 0) for number, text in enumerate(answers)), context="a" * 1_000_000)
    predicted = {number: text[:-1] + "X" for number, text in enumerate(answers)}
    write_tree(tmp_path, {"gold.json": gold, "p.json": json.dumps(predicted).encode()})
    assert json.loads(capped("p.json", "gold.json").stdout)["exact"] == 100


def test_a_hundred_levels_are_read_and_one_more_is_not(tmp_path):
    write_tree(tmp_path, {f"{depth}.json": b"[" * depth + b"]" * depth for depth in (100, 101)})
    assert str(read_json(tmp_path / "100.json")) == "[" * 100 + "]" * 100
    with pytest.raises(InputError, match="limit is 100 levels"):
        read_json(tmp_path / "101.json")


def test_a_long_premise_and_a_long_document_are_refused(tmp_path):
    write_tree(tmp_path, {"c.jsonl": copa(2).replace(b"Eeldus 1.", b"a" * 100_001), "c.txt": b"a" * 20_000_001})
    with pytest.raises(InputError, match="idx 1: `premise` is over the limit of 100,000"):
        czest.load_data(tmp_path / "c.jsonl", "copa")
    with pytest.raises(InputError, match="line 1, is over 20,000,000"):
        open_corpus(tmp_path / "c.txt", "et")


def runs(name, count):
    return f'[[runs]]\nname = "{name}{{n}}"\ncommand = "eval qa"\nmodel = "m"\neach.n = {list(range(count))}\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * 1_000_001, "limit of 1,000,000 characters"),
        ("[values]\n" + "a." * 5_000 + "a = 1", "100 levels"),
        ("[values]\na = " + "[" * 200 + "]" * 200, "100 levels"),
        (runs("a", 10_000) + runs("b", 1), "more than 10,000 runs"),
    ],
    ids=range(4),
)
def test_a_recipe_has_limits(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_recipe(str(write_tree(tmp_path, {"r.toml": text.encode()}) / "r.toml"), {}, {})


def test_an_archive_has_a_limit_on_its_members(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    write_tree(tmp_path, {"a.zip": zipped(dict.fromkeys("abc", b""))})
    with pytest.raises(InputError, match="limit of 2 members"):
        read_member([tmp_path / "a.zip"], "a")


def write_tar(path, members, mode="w", **options):
    """A member is its content, or the type and target of a link."""
    with tarfile.open(path, mode, **options) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                (info.type, info.linkname), content = content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def test_an_archive_writes_nothing_and_its_links_lead_nowhere(tmp_path, monkeypatch):
    outside, folder = write_tree(tmp_path, {"outside": b"mine"}) / "outside", tmp_path / "in"
    members = {"../up": b"1", str(tmp_path / "absolute"): b"2", "../outside": b"3"}
    links = {"soft": (tarfile.SYMTYPE, str(outside)), "hard": (tarfile.LNKTYPE, str(outside))}
    write_tree(folder, {"a.zip": zipped(members)})
    write_tar(folder / "a.tar", members | links)
    monkeypatch.chdir(folder)
    before = sorted(tmp_path.rglob("*"))
    for archive in ("a.zip", "a.tar"):
        found = [read_member([folder / archive], name) for name in ("up", "absolute", "outside", "soft", "hard")]
        assert found == [b"1", b"2", b"3", None, None]
    assert (sorted(tmp_path.rglob("*")), outside.read_bytes()) == (before, b"mine")


def test_a_changed_byte_in_a_compressed_tar_is_noticed(tmp_path):
    path = write_tar(tmp_path / "a.tgz", {MEMBER: b"in 1945"}, "w:gz", compresslevel=0)
    path.write_bytes(path.read_bytes().replace(b"in 1945", b"in 1946"))
    with pytest.raises(InputError, match="damaged"):
        read_member([path], MEMBER)


def test_a_zip_inside_a_tar_is_not_read_in_its_place(tmp_path):
    path = write_tar(tmp_path / "a.tar", {MEMBER: b"new", "old.zip": zipped({MEMBER: b"old"})})
    assert read_member([path], MEMBER) == b"new"


def test_a_zip_with_backslashes(tmp_path):
    write_tree(tmp_path, {"a.zip": zipped({"EstCOPA\\human\\train.jsonl": b"items"})})
    assert read_member([tmp_path / "a.zip"], "human/train.jsonl") == b"items"
