"""Time czest and its peers in turn on the same inputs, and check that their results agree.

Each job runs if its inputs are given. See docs/measurements.md for the commands behind the published figures.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import transformers

from jobs import extractive, generative, likelihood, protocol, scoring, steps
from timing import FAILED, Job, compare, hardware


def given_jobs(options: argparse.Namespace) -> dict[str, Callable[[Path], Job]]:
    """Those whose inputs are given."""
    copa, jobs = partial(likelihood.job, options.causal_model, options.copa), dict[str, Callable[[Path], Job]]()
    if options.predictions:
        predictions, gold = options.predictions
        jobs["scoring"] = partial(scoring.job, predictions, gold, options.squad_v2)
    if options.copa:
        jobs |= {"zero-shot": partial(copa, 0, None), "four-shot": partial(copa, 4, options.few_shot_items)}
    if options.qa:
        jobs["extractive"] = partial(extractive.job, options.qa_model, options.qa, options.questions, options.run_qa)
    if options.generative:
        sizes = options.prompts, options.max_new_tokens
        jobs["generative"] = partial(generative.job, options.generative, *sizes, options.llama_server)
    for task, data in (("copa", options.copa_train), ("qa", options.qa_train)):
        if data:
            jobs[f"{task}-step"] = partial(steps.job, task, options.encoder, data)
    if options.protocol:
        shape = options.items, options.seeds, options.epochs, options.ensemble
        jobs["protocol"] = partial(protocol.job, options.encoder, options.protocol, *shape)
    return jobs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add, roles = parser.add_argument, ("TRAIN", "VALIDATION", "TEST")
    add("--jobs", nargs="+", metavar="NAME", help="only these")
    add("--contenders", nargs="+", default=[], metavar="NAME", help="only these, and czest's rows for them")
    add("--list", action="store_true", help="print the jobs' and contenders' names, and time nothing")
    add("--rounds", type=int, default=1, help="the best round of each contender counts")
    add("--predictions", nargs=2, metavar=("PREDICTIONS", "GOLD"), help="English SQuAD 2.0 files")
    add("--squad-v2", default="squad_v2", help="the stock metric, for evaluate.load")
    add("--copa", metavar="DATA", help="a COPA test split with a validation split beside it")
    add("--few-shot-items", type=int, default=100)
    add("--causal-model", default="openai-community/gpt2")
    add("--qa", metavar="DATA", help="English SQuAD 1.1 data")
    add("--questions", type=int, help="the first so many of --qa")
    add("--qa-model", default="distilbert/distilbert-base-cased-distilled-squad")
    add("--run-qa", type=Path, help="Transformers' run_qa.py")
    add("--generative", metavar="DATA", help=f"QA data for {generative.MODEL}")
    add("--prompts", type=int, default=60, help="the first so many of --generative")
    add("--max-new-tokens", type=int, default=48)
    add("--llama-server", default=shutil.which("llama-server"), metavar="PROGRAM", help="by its whole path")
    add("--copa-train", metavar="DATA")
    add("--qa-train", metavar="DATA")
    add("--encoder", default="FacebookAI/xlm-roberta-base")
    add("--protocol", nargs=3, metavar=roles, help="COPA data")
    add("--items", nargs=3, type=int, default=[None] * 3, metavar=roles, help="the first so many of --protocol")
    add("--seeds", type=int, default=10)
    add("--epochs", type=int, default=10)
    add("--ensemble", type=int, default=5)
    options = parser.parse_args()
    if not 1 < options.ensemble <= options.seeds:
        parser.error("--ensemble must lie between 2 and --seeds.")
    makers, failures = given_jobs(options), 0
    if not makers or not set(options.jobs or ()) <= set(makers):
        parser.error(f"Give each job's inputs. These have theirs: {', '.join(makers) or 'none'}.")

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        jobs = {name: makers[name](Path(folder, name)) for name in options.jobs or makers}
        names = "\n".join(
            f"{name}: {', '.join(each.name + ' (if named)' * each.by_name for each in job.contenders)}"
            for name, job in jobs.items()
        )
        if unknown := set(options.contenders) - {each.name for job in jobs.values() for each in job.contenders}:
            parser.error(f"There is no {min(unknown)} among\n{names}")
        if options.list:
            print(names)
            return 0
        print(f"{hardware()}\n")
        print("| Job | Contender | Seconds | Against czest | Peak GiB | Agreement |\n|---|---|--:|--:|--:|---|")
        for name, job in jobs.items():
            for row in compare(job, job.picked(options.contenders), options.rounds):
                failures += row[-1].startswith(FAILED)
                print(f"| {' | '.join([name, *row])} |", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
