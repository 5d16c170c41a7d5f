"""Time czest and its peers in alternation on the same inputs, and check that their results agree.

Each job runs if its inputs are given. See docs/speed.md for the command behind the published figures.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jobs
from timing import Job, compare, hardware


def chosen_jobs(options: argparse.Namespace, folder: Path) -> Iterator[Job]:
    if options.predictions:
        predictions, gold = options.predictions
        yield jobs.scoring(predictions, gold, options.squad_v2, folder / "score")
    if options.copa:
        yield jobs.copa(options.causal_model, options.copa, 0, None, folder / "zero-shot")
        yield jobs.copa(options.causal_model, options.copa, 4, options.few_shot_items, folder / "four-shot")
    if options.qa and options.run_qa:
        yield jobs.qa(options.qa_model, options.qa, options.questions, options.run_qa, folder / "qa")
    for task, data in (("copa", options.copa_train), ("qa", options.qa_train)):
        if data:
            yield jobs.training(task, options.encoder, data, folder / f"train-{task}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictions", nargs=2, metavar=("PREDICTIONS", "GOLD"), help="English SQuAD 2.0 files")
    parser.add_argument("--squad-v2", default="squad_v2", help="the stock metric, for evaluate.load")
    parser.add_argument("--copa", metavar="DATA", help="a COPA test split with a validation split beside it")
    parser.add_argument("--few-shot-items", type=int, default=100)
    parser.add_argument("--qa", metavar="DATA", help="English SQuAD 1.1 data")
    parser.add_argument("--questions", type=int, default=300)
    parser.add_argument("--run-qa", type=Path, help="Transformers' run_qa.py")
    parser.add_argument("--copa-train", metavar="DATA")
    parser.add_argument("--qa-train", metavar="DATA")
    parser.add_argument("--causal-model", default="openai-community/gpt2")
    parser.add_argument("--qa-model", default="distilbert/distilbert-base-cased-distilled-squad")
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--rounds", type=int, default=1, help="the best round of each contender counts")
    options = parser.parse_args()

    print(f"{hardware()}\n")
    print("| Job | Contender | Seconds | Against czest | Peak GiB | Agreement |\n|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        for job in chosen_jobs(options, Path(folder)):
            for row in compare(job, options.rounds):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
