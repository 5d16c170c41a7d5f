"""Generative QA with a chat model in float32, beside lm-eval and llama.cpp's server."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from czest import load_data
from czest.base.storage import write_json, write_jsonl
from czest.data.files import read_json
from czest.tasks.qa.prompts import load_prompt
from czest.tasks.replies import labels_of
from gguf_file import write_gguf
from timing import Contender, Job

from .common import CZEST, lm_eval, logged_responses, printed, same_share, script

MODEL, _SPLITTER = "HuggingFaceTB/SmolLM2-135M-Instruct", "smollm"
_LLAMA = "--cache-type-k f32 --cache-type-v f32 --flash-attn on --fit off --no-warmup --no-ui --cache-ram 0"
# Replies mostly quote the paragraph, so the tokens that followed their last three there are a good draft.
_DRAFTS = "--kv-unified --spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 6"


def job(spec: str, limit: int, tokens: int, llama_server: str | None, folder: Path) -> Job:
    data, tokenizer = load_data(spec, "qa").head(limit), AutoTokenizer.from_pretrained(MODEL)
    write_jsonl(folder / "questions.jsonl", rows := data.rows)
    ours: list[object] = [*CZEST, "eval", "qa", MODEL, f"{folder}/questions.jsonl@{data.lang}", "--out", "run"]
    ours += ["--precision", "float32", "--max-new-tokens", tokens]

    prompt = load_prompt(data.lang, abstain=data.version == "2.0")
    texts = tokenizer.apply_chat_template(list(map(prompt.messages, rows)), tokenize=False, add_generation_prompt=True)
    stops = [f"\n{label}" for label in labels_of(prompt.template)]  # where the model invents another example

    def our_replies(work: Path) -> list[str]:
        by_id = {row["id"]: row["output"] for row in read_json(work / "run/outputs.jsonl")}
        return [by_id[row["id"]] for row in rows]

    def agreement(*both: list[str]) -> str:
        # czest writes on past a stop string until it has an answer, which is work that the peers are spared.
        # The limit may fall within a letter's bytes, which a server leaves out.
        stop = re.compile("|".join(map(re.escape, stops)))
        ours, theirs = ([stop.split(said)[0].rstrip("\ufffd").strip() for said in replies] for replies in both)
        return same_share(ours, theirs, 0.95, "replies")

    task = {
        "output_type": "generate_until",
        "doc_to_target": "id",
        "metric_list": [{"metric": "exact_match"}],
        "generation_kwargs": {"until": stops, "max_gen_toks": tokens, "do_sample": False},
    }
    documents = [{"id": row["id"], "context": text} for row, text in zip(rows, texts, strict=True)]
    harness = lm_eval(MODEL, documents, folder, **task)

    def with_harness(name: str, flags: str, by_name: bool = True) -> Contender:
        command = [*harness, *flags.split()]
        return Contender(name, command, lambda work: [said for [said] in logged_responses(work)], by_name=by_name)

    @cache
    def convert() -> None:
        model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
        write_gguf(model, tokenizer, _SPLITTER, folder / "model.gguf")

    by_paragraph = defaultdict(list)
    for row, text in zip(rows, texts, strict=True):
        greedy = {"samplers": ["top_k"], "top_k": 1, "n_predict": tokens, "stop": stops}
        by_paragraph[row["context"]].append({"id": row["id"], "prompt": text, **greedy})
    # The paragraphs with most questions go first, so that the slots end together.
    write_json(folder / "requests.json", sorted(by_paragraph.values(), key=len, reverse=True))
    room = max(map(len, tokenizer(texts)["input_ids"])) + 2 * tokens

    def with_server(name: str, slots: int, flags: str, by_name: bool = True) -> Contender:
        command = [*script("llama_client.py"), folder / "requests.json", slots, llama_server]
        command += ["--model", folder / "model.gguf", "--ctx-size", slots * room, "--threads", torch.get_num_threads()]
        command += [*_LLAMA.split(), *flags.split()]
        return Contender(
            name, command, lambda work: [printed(work)[row["id"]] for row in rows], prepare=convert, by_name=by_name
        )

    contenders = [
        Contender("czest", ours, our_replies),
        with_harness("lm-eval-8", "--batch_size 8", by_name=False),
        with_harness("lm-eval-32", "--batch_size 32"),
        with_harness("lm-eval-lookup", "--gen_kwargs prompt_lookup_num_tokens=16"),
        with_harness("lm-eval-defaults", ""),
    ]
    if llama_server:
        contenders += [
            with_server("llama-4", 4, _DRAFTS, by_name=False),
            with_server("llama-8", 8, _DRAFTS),
            with_server("llama-16-no-drafts", 16, "--no-kv-unified"),
        ]
    return Job(folder, contenders, agreement)
