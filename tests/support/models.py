"""Tiny models with random weights, and tokenizers trained on the sample. Nothing is downloaded."""

from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import czest

SPECIALS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
EXTRAS = {
    "xglm": {"ffn_dim": 48, "init_std": 0.2},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32, "init_std": 0.2},
    "t5": {
        "d_ff": 48,
        "d_kv": 8,
        "num_decoder_layers": 2,
        "decoder_start_token_id": 1,
        "max_position_embeddings": None,
    },
    **dict.fromkeys(("llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text"), GROUPED),
}
HEADS = {
    "seq2seq": transformers.AutoModelForSeq2SeqLM,
    "base": transformers.AutoModel,
    "qa": transformers.AutoModelForQuestionAnswering,
    "choice": transformers.AutoModelForMultipleChoice,
    "causal": transformers.AutoModelForCausalLM,
}


@cache
def _trained(kind):
    texts = [row[key] for row in czest.load_data("sample_qa", "qa").rows for key in ("context", "question")]
    texts += [
        row[key] for row in czest.load_data("sample_copa", "copa").rows for key in ("premise", "choice1", "choice2")
    ]
    texts += ["sest seetõttu because abcdefghijklmnopqrstuvwxyz"] * 5
    options = {"vocab_size": 500, "special_tokens": list(SPECIALS.values()), "show_progress": False}
    if kind == "wordpiece":
        core, trainer = Tokenizer(models.WordPiece(unk_token="<unk>")), trainers.WordPieceTrainer(**options)
        core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        core = Tokenizer(models.BPE())
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
        core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    else:
        core, trainer = Tokenizer(models.Unigram()), trainers.UnigramTrainer(unk_token="<unk>", **options)
        core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    core.train_from_iterator(texts, trainer)
    return core.to_str()


def tiny_tokenizer(kind="bpe", single="<s> $A </s>", **options):
    """A `wordpiece`, `bpe` or `sentencepiece` tokenizer, which frames a text as `single` and a pair as BERT does."""
    core = Tokenizer.from_str(_trained(kind))
    core.post_processor = processors.TemplateProcessing(
        single=single, pair="<s> $A </s> $B:1 </s>:1", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = (
        ["input_ids", "token_type_ids", "attention_mask"] if kind == "wordpiece" else ["input_ids", "attention_mask"]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, model_input_names=names, **{**SPECIALS, **options}
    )


def tiny_network(model_type, head, **changes):
    options = {
        "vocab_size": 512,
        "max_position_embeddings": 514,
        "bos_token_id": 0,
        "pad_token_id": 1,
        "eos_token_id": 2,
    }
    config = transformers.AutoConfig.for_model(
        model_type, **{**SHAPE, **options, "initializer_range": 0.2, **EXTRAS.get(model_type, {}), **changes}
    )
    torch.manual_seed(0)
    return HEADS[head].from_config(config).eval()


def save_tiny(folder, model_type, head, **changes):
    """Save a tiny model with a fitting tokenizer, and return its folder."""
    tiny_network(model_type, head, **changes).save_pretrained(folder)
    kind = {"bert": "wordpiece", "distilbert": "wordpiece", "xlm-roberta": "sentencepiece"}.get(model_type, "bpe")
    tiny_tokenizer(kind, "$A" if head == "causal" else "<s> $A </s>").save_pretrained(folder)
    return folder
