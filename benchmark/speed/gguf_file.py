"""A Llama of Transformers with a byte-level tokenizer, as a file for llama.cpp. The weights keep their type."""

import json
from pathlib import Path

import gguf
import torch
from transformers import LlamaForCausalLM, PreTrainedTokenizerFast


def write_gguf(model: LlamaForCausalLM, tokenizer: PreTrainedTokenizerFast, splitter: str, path: Path) -> None:
    """`splitter` is llama.cpp's name for the way in which the tokenizer cuts text into words."""
    config, core = model.config, json.loads(tokenizer.backend_tokenizer.to_str())
    tokens, special = tokenizer.convert_ids_to_tokens(range(len(tokenizer))), tokenizer.get_added_vocab()
    facts = {
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "feed_forward_length": config.intermediate_size,
        "block_count": config.num_hidden_layers,
        "head_count": config.num_attention_heads,
        "head_count_kv": config.num_key_value_heads,
        "layer_norm_rms_eps": config.rms_norm_eps,
        "rope_freq_base": config.rope_parameters["rope_theta"],
        "tokenizer_model": "gpt2",
        "tokenizer_pre": splitter,
        "token_list": tokens,
        "token_types": [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens],
        "token_merges": list(map(" ".join, core["model"]["merges"])),
        "bos_token_id": config.bos_token_id,
        "eos_token_id": config.eos_token_id,
        "add_bos_token": False,
        "chat_template": tokenizer.chat_template,
    }
    file, names = gguf.GGUFWriter(path, "llama"), gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, value in facts.items():
        getattr(file, f"add_{name}")(value)
    for name, weight in model.named_parameters():
        rows = torch.arange(len(weight))
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates a head's two halves against each other, and llama.cpp its neighbouring rows.
            rows = rows.view(-1, 2, config.head_dim // 2).transpose(1, 2).flatten()
        file.add_tensor(f"{names.get_name(name.removesuffix('.weight'))}.weight", weight.detach()[rows].numpy())
    for step in (file.write_header_to_file, file.write_kv_data_to_file, file.write_tensors_to_file, file.close):
        step()
