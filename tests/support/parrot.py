"""A tiny model that gives one reply to every prompt."""

import torch
from tokenizers import AddedToken

from support.models import tiny_network, tiny_tokenizer

TURNS = (
    "{% for m in messages %}[{{ m.role }}]{{ m.content }}END{% endfor %}{% if add_generation_prompt %}OPEN{% endif %}"
)


def template(end="</s>", opening=""):
    return TURNS.replace("END", end).replace("OPEN", f"[reply]{opening}")


def save_parrot(folder, *pieces, special=(), chat_template=None, config=None, **generation):
    """Each of the distinct `pieces` is a token, after which the model writes the next, and at last its EOS.

    A piece in `generation` or `config` stands for its id.
    """
    tokenizer = tiny_tokenizer(single="$A", chat_template=chat_template)
    tokenizer.add_tokens([AddedToken(piece, special=piece in special) for piece in pieces])
    ids = dict(zip(pieces, tokenizer.convert_tokens_to_ids(list(pieces)), strict=True))
    network = tiny_network("llama", "causal", vocab_size=len(tokenizer), num_hidden_layers=1).requires_grad_(False)
    for layer in network.model.layers:
        layer.self_attn.o_proj.weight.zero_()
        layer.mlp.down_proj.weight.zero_()
    states, head = network.model.embed_tokens.weight.zero_(), network.lm_head.weight.zero_()
    states[:, 0] = 1
    for step, token in enumerate([*ids.values(), tokenizer.eos_token_id]):
        head[token, step] = 1
        states[token] = torch.eye(states.shape[1])[step + 1]
    states[tokenizer.eos_token_id] = states[0]
    network.config.update({name: ids[piece] for name, piece in (config or {}).items()})
    for name, value in generation.items():
        setattr(network.generation_config, name, ids[value] if name == "eos_token_id" else value)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
