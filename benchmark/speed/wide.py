"""Time czest's other features as whole processes, each on a small input and on one ten times as large."""

import argparse
import json
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import instant_server
from timing import Usage, measure

TIMES = (1, 10)
# What wide_inputs.py can make, each after those that it is made from.
INPUTS = ("english", "as-czech", "czech", "export", "runs", "corpus", "replies", "seeds", "corrections", "tiny")
CORRECTED, SEEDED = 1_000, 1_080  # questions in the small inputs


class Job(NamedTuple):
    """`command` is czest's arguments, or Python code if it starts with `import`. It writes only under `{out}`."""

    command: str
    inputs: str = ""
    size: int = 0  # `{size}` for the small input, where that is not a whole dev set
    unit: str = "dev set"


_READ = "rows = czest.load_data('czech.json', 'qa').rows; answers = json.load(open('czech-answers.json', 'rb')); "
_METRIC = (
    f"import czest, evaluate, json, morph_squad; {_READ}evaluate.load(morph_squad.PATH, 'lemma').compute("
    "predictions=[dict(id=key, prediction_text=text) for key, text in answers.items()], "
    "references=[dict(id=row['id'], question=row['question'], answers=row['answers']) for row in rows]"
)
_IN_MEMORY = f"import czest, json, pandas; {_READ}czest.score(answers, pandas.DataFrame(rows), per_question=True)"
_TINY = (
    f"import czest, datasets, json, transformers as t; {_READ}czest.evaluate_qa("
    "t.AutoModelForQuestionAnswering.from_pretrained('tiny'), datasets.Dataset.from_list(rows[:{size}]), "
    "tokenizer=t.AutoTokenizer.from_pretrained('tiny'), per_question=True, out=False)"
)
_PAPER = "locate english.json as-czech.json {out}/located.json --method paper --tagger {tagger}"
_CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SCORE = "score czech-answers.json czech.json --match"
_FIRST = "--limit {size} --out {out}/run"
_SERVED = f"--server {{server}} {_FIRST}"

JOBS = {
    "help": Job("--help", unit=""),
    "load-data": Job("import czest; czest.load_data('english.json', 'qa')", "english"),
    "load-builder": Job("import czech_squad; czech_squad.load('v1.1', 'czech.json')", "czech"),
    "load-export": Job("import datasets; datasets.load_dataset('./export', 'v1.1')", "czech export"),
    "export": Job("export czech_squad {out}/export --source czech.json", "czech"),
    "export-own": Job("export test=czech.json {out}/export --name own --license cc-by-4.0", "czech"),
    "score-squad": Job("score english-answers.json english.json --match squad", "english"),
    "score-english": Job("score english-answers.json english.json --match lemma", "english"),
    "score-surface": Job(f"{_SCORE} surface", "czech"),
    "score-lemma": Job(f"{_SCORE} lemma", "czech"),
    "score-root": Job(f"{_SCORE} root --tagger {{tagger}}", "czech"),
    "score-paper": Job(f"{_SCORE} paper --tagger {{tagger}}", "czech"),
    "score-python": Job(f"import czest, json, morph_squad; {_READ}morph_squad.score(answers, rows)", "czech"),
    "score-evaluate": Job(f"{_METRIC})", "czech"),
    "score-memory": Job(_IN_MEMORY, "czech"),
    "contains": Job(f"{_SCORE} lemma --contains", "czech"),
    "contains-python": Job(
        f"import czest, json, morph_squad; {_READ}morph_squad.score(answers, rows, contains=True)", "czech"
    ),
    "contains-evaluate": Job(f"{_METRIC}, contains=True)", "czech"),
    "replies": Job("score replies.json czech.json --replies", "czech replies"),
    "replies-python": Job("import czest; czest.score('replies.json', 'czech.json', replies=True)", "czech replies"),
    "replies-log": Job("score samples.jsonl czech.json", "czech replies"),
    "compare": Job("compare runs", "english runs"),
    "report": Job("report runs --out {out}/report.html", "english runs"),
    "seeds-compare": Job("compare seeds --by title", "seeds", SEEDED, "questions"),
    "seeds-python": Job("import czest; czest.compare(['seeds'], by='title')", "seeds", SEEDED, "questions"),
    "seeds-report": Job("report seeds --by title --out {out}/report.html", "seeds", SEEDED, "questions"),
    "seeds-frame": Job("import czest; czest.frame('seeds')", "seeds", SEEDED, "questions"),
    "locate-paper": Job(_PAPER, "english as-czech"),
    "locate-corrections": Job(
        f"{_PAPER} --corrections corrections.json --limit {{size}}",
        "english as-czech corrections",
        CORRECTED,
        "questions",
    ),
    "locate-best": Job(
        "locate {standin}/english.json {standin}/translated.json {out}/located.json --limit {size}",
        "",
        54,
        "questions",
    ),
    "translate": Job(
        "translate {standin}/english.json {out}/de.json --translator google-t5/t5-small --to de --limit {size}",
        size=10,
        unit="questions",
    ),
    "qa-seq2seq": Job(f"eval qa google/flan-t5-small {{standin}}/english.json@en {_FIRST}", "", 10, "questions"),
    "qa-causal": Job(
        f"eval qa {_CHAT_MODEL} {{standin}}/english.json@en --max-new-tokens 48 {_FIRST}",
        "",
        5,
        "questions",
    ),
    "copa": Job(f"eval copa distilbert/distilgpt2 {{copa}} {_FIRST}", "", 20, "items"),
    "copa-generate": Job(f"eval copa {_CHAT_MODEL} {{copa}} --mode generate {_FIRST}", "", 5, "items"),
    "qa-memory": Job(_TINY, "czech tiny", 200, "questions"),
    "server-qa": Job(f"eval qa {instant_server.MODEL} czech.json {_SERVED}", "czech", 500, "questions"),
    "server-copa": Job(f"eval copa {instant_server.MODEL} {{copa}} {_SERVED}", "", 50, "items"),
    "pretrain": Job("train lm tiny --train corpus.txt --max-steps {size} --out {out}/run", "corpus", 10, "steps"),
}


def run_python(arguments: list[str], folder: Path, out: Path) -> Usage:
    """Run Python in `folder`, with empty caches of datasets and translations under `out`."""
    caches = dict.fromkeys(("CZEST_CACHE", "HF_DATASETS_CACHE", "HF_METRICS_CACHE"), str(out / "cache"))
    return measure([sys.executable, *arguments], folder, out, caches)


def prepare(jobs: list[Job], times: int, folder: Path, sources: dict[str, Any]) -> None:
    folder.mkdir()
    (folder / "sources.json").write_text(json.dumps(sources))
    wanted = [name for name in INPUTS if any(name in job.inputs.split() for job in jobs)]
    run_python([str(Path(__file__).resolve().with_name("wide_inputs.py")), str(times), *wanted], folder, folder)


def run(job: Job, times: int, folder: Path, sources: dict[str, Any]) -> Usage:
    with tempfile.TemporaryDirectory() as out:
        words = ["-c", job.command] if job.command.startswith("import") else ["-m", "czest", *job.command.split()]
        return run_python([word.format(**sources, out=out, size=job.size * times) for word in words], folder, Path(out))


def row(name: str, job: Job, small: Usage, large: Usage) -> str:
    cells = [
        f"{a:,.{digits}f} → {b:,.{digits}f} ({b / a:.1f}x)" if job.unit else f"{a:,.{digits}f}"
        for a, b, digits in zip(small, large, (1, 1, 0), strict=True)
    ]
    return f"| {name} | {job.unit and f'{job.size or 1} {job.unit}'} | {' | '.join(cells)} |"


def main() -> None:
    def path(text: str) -> str:
        return str(Path(text).resolve())

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--squad", type=path, required=True, help="English SQuAD's dev-v2.0.json")
    add("--predictions", type=path, required=True, nargs=2, help="two systems' answers to it")
    add("--standin", type=path, required=True, help="a folder of english, translated, gold and answers_alone.json")
    add("--copa", type=path, required=True, help="a file of at least 500 Estonian COPA items")
    add("--tagger", type=path, required=True, help="a MorphoDiTa tagger with DeriNet")
    add("--only", nargs="+", default=["*"], metavar="NAME", help=f"jobs, where * is any text: {', '.join(JOBS)}")
    sources = vars(parser.parse_args())
    jobs = {name: job for name, job in JOBS.items() if any(fnmatch(name, wanted) for wanted in sources["only"])}
    if not jobs:
        parser.error("--only names no job")

    print("| Job | Small input | Seconds | User CPU seconds | Peak MiB |\n|---|---|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as root, instant_server.serving() as sources["server"]:
        for times in TIMES:
            prepare(list(jobs.values()), times, Path(root, str(times)), sources)
        for name, job in jobs.items():
            print(row(name, job, *(run(job, times, Path(root, str(times)), sources) for times in TIMES)), flush=True)


if __name__ == "__main__":
    main()
