"""The package's tiny models, with the settings that other architectures need to be tiny too."""

import torch

from czest.models.workers import Workers
from czest.recipes import tiny_models
from czest.recipes.tiny_models import tiny_tokenizer

__all__ = ["CPU", "save_tiny", "tiny_network", "tiny_tokenizer"]

CPU = Workers(torch.device("cpu"))
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
EXTRAS = {
    "xglm": {"ffn_dim": 48, "init_std": 0.2},
    "modernbert": {"cls_token_id": 0, "sep_token_id": 2, "local_attention": 8},
    "convbert": {"embedding_size": 32},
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


def tiny_network(model_type, head, **changes):
    return tiny_models.tiny_network(model_type, head, **{**EXTRAS.get(model_type, {}), **changes})


def save_tiny(folder, model_type, head, **changes):
    return tiny_models.save_tiny(folder, model_type, head, **{**EXTRAS.get(model_type, {}), **changes})
