"""CPU time of `czest.translate` beside plain batched `generate` loops, on the same questions and model.

Usage: python benchmark/tools/time_translation.py SQUAD.json QUESTIONS BEAMS
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable

import torch
import transformers

import czest
from czest.data.dataset import Data
from czest.options.shared import Precision
from czest.translation.sentences import is_translatable, split

MODEL, PREFIX, BATCH = "google-t5/t5-small", "translate English to German: ", 32


def plain_loop(texts: list[str], beams: int) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(MODEL).eval()
    for start in range(0, len(texts), BATCH):
        batch = tokenizer([PREFIX + text for text in texts[start : start + BATCH]], padding=True, return_tensors="pt")
        with torch.no_grad():
            outputs = model.generate(**batch, max_new_tokens=512, num_beams=beams)
        tokenizer.batch_decode(outputs, skip_special_tokens=True)


def with_czest(data: Data, beams: int, precision: Precision) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CZEST_CACHE"] = folder
        czest.translate(data, f"{folder}/out.json", MODEL, "en", "de", beams=beams, precision=precision)


def main(path: str, questions: int, beams: int) -> None:
    data = czest.load_data(path, "qa", "en").head(questions)
    # The loops get each paragraph once, then the questions, then the answers.
    texts = [*dict.fromkeys(row["context"] for row in data.rows), *(row["question"] for row in data.rows)]
    texts += [text for row in data.rows for text in row["answers"]["text"]]
    sentences = [part for text in texts for part in split(text, "en", lambda _: True) if is_translatable(part)]
    plain_loop(["Import the libraries before anything is timed."], beams)
    jobs: dict[str, Callable[[], None]] = {
        "czest, float32": lambda: with_czest(data, beams, "float32"),
        "czest, bf16": lambda: with_czest(data, beams, "bf16"),
        "plain loop over sentences": lambda: plain_loop(sentences, beams),
        "plain loop over whole texts": lambda: plain_loop(texts, beams),
    }
    for name, work in jobs.items():
        start = time.process_time()
        work()
        print(f"{name}: {time.process_time() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
