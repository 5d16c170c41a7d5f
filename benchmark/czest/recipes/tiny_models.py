"""Tiny models with random weights, and tokenizers made from the sample. Nothing is downloaded."""

import re
from collections import Counter
from functools import cache
from itertools import permutations
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from czest.tasks.table import load_data

SPECIALS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
_SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
_TOKENS = {"vocab_size": 512, "max_position_embeddings": 514, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
_VOCABULARY = 500
HEADS = {
    "base": transformers.AutoModel,
    "qa": transformers.AutoModelForQuestionAnswering,
    "choice": transformers.AutoModelForMultipleChoice,
    "causal": transformers.AutoModelForCausalLM,
    "seq2seq": transformers.AutoModelForSeq2SeqLM,
}


@cache
def _trained(kind: str) -> str:
    texts = [row[key] for row in load_data("sample_qa", "qa").rows for key in ("context", "question")]
    texts += [row[key] for row in load_data("sample_copa", "copa").rows for key in ("premise", "choice1", "choice2")]
    texts += ["sest seetõttu because abcdefghijklmnopqrstuvwxyz"] * 5
    specials = list(SPECIALS.values())
    # The WordPiece and Unigram trainers give another vocabulary each time, so these two are listed directly.
    letters = sorted(set("".join(texts)) - {" "})
    stems = [stem for stem, _ in Counter(re.findall(r"\b\w{2,5}", " ".join(texts))).most_common(_VOCABULARY)]
    if kind == "wordpiece":
        pieces = [*specials, *letters, *(f"##{letter}" for letter in letters), *stems][:_VOCABULARY]
        core = Tokenizer(models.WordPiece({piece: number for number, piece in enumerate(pieces)}, unk_token="<unk>"))
        core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        core = Tokenizer(models.BPE())
        core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=_VOCABULARY, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
        )
        core.train_from_iterator(texts, trainer)
    else:
        pieces = [*specials, "▁", *letters, *(f"▁{stem}" for stem in stems)][:_VOCABULARY]
        core = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], specials.index("<unk>")))
        core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    return str(core.to_str())


def tiny_tokenizer(
    kind: str = "bpe", single: str = "<s> $A </s>", **options: object
) -> transformers.PreTrainedTokenizerBase:
    """A `wordpiece`, `bpe` or `sentencepiece` tokenizer, which frames a text as `single` and a pair as BERT does."""
    core = Tokenizer.from_str(_trained(kind))
    core.post_processor = processors.TemplateProcessing(
        single=single, pair="<s> $A </s> $B:1 </s>:1", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = ["input_ids", *["token_type_ids"] * (kind == "wordpiece"), "attention_mask"]
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, model_input_names=names, **(SPECIALS | options))


def tiny_network(model_type: str, head: str, **changes: object) -> transformers.PreTrainedModel:
    config = transformers.AutoConfig.for_model(model_type, **(_SHAPE | _TOKENS | {"initializer_range": 0.2} | changes))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return HEADS[head].from_config(config).eval()


def save_tiny(folder: Path, model_type: str, head: str, **changes: object) -> Path:
    """Save a tiny model with a fitting tokenizer, and return its folder."""
    tiny_network(model_type, head, **changes).save_pretrained(folder)
    kind = {"bert": "wordpiece", "distilbert": "wordpiece", "xlm-roberta": "sentencepiece"}.get(model_type, "bpe")
    tiny_tokenizer(kind, "$A" if head == "causal" else "<s> $A </s>").save_pretrained(folder)
    return folder


def save_tiny_translator(folder: Path) -> Path:
    """Save a T5 that claims to translate between Czech, Estonian and English, and writes two tokens of nonsense."""
    tasks = {
        f"translation_{source}_to_{target}": {"prefix": ""} for source, target in permutations(("cs", "et", "en"), 2)
    }
    shape = {"d_kv": 8, "d_ff": 48, "num_decoder_layers": 1, "decoder_start_token_id": 1}
    model, tokenizer = tiny_network("t5", "seq2seq", task_specific_params=tasks, **shape), tiny_tokenizer()
    # Random weights would write blanks, or never stop.
    first, second = (tokenizer.convert_tokens_to_ids(letter) for letter in "ab")
    model.generation_config.sequence_bias = [[[first], 1e2], [[first, second], 1e3], [[second, 2], 1e4]]
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
