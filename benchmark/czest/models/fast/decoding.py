"""Greedy decoding in trees: questions on one paragraph share its tokens, and a finished reply costs nothing more."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice, zip_longest

from transformers import PreTrainedModel

from czest.models.batching import TokenBudget
from czest.models.precision import likeliest
from czest.models.workers import Workers

from .forest import Forest, attending_by_tree, bytes_per_token
from .tree import Paths, Tree, map_trees

_USUAL_REPLY, _MOST_TOKENS = 64, 32_768
_CPU_CACHE_BYTES = 2**29  # long replies and rejected drafts can take it to four times that
_MOST_DRAFTED = 512  # in one pass, which holds the logits of each


def decode_in_trees(
    model: PreTrainedModel,
    prompts: Sequence[Sequence[int]],
    stops: Callable[[int, list[int]], bool],
    limit: int,
    positions: float,
    workers: Workers,
    title: str | None,
) -> list[list[int]]:
    """The replies to sorted prompts. `stops` gets a prompt's position and its reply after each token."""

    def decode(paths: Paths) -> list[list[int]]:
        written: dict[int, list[int]] = {at: [] for at in paths}
        # For each open reply: the node of its last token, those of a draft after it, and the draft.
        going = {at: (nodes[-1:], list[int]()) for at, (_, nodes) in paths.items()}
        forest = Forest(model)
        while going:
            asked: dict[Tree, list[int]] = defaultdict(list)
            for at, (nodes, _) in going.items():
                asked[paths[at][0]] += nodes
            best = iter(likeliest(forest.logits(asked) if in_forests else Tree.logits(*asked.popitem())))
            spare = _MOST_DRAFTED // len(going)
            for at, (nodes, drafted) in list(going.items()):
                tree, reply = paths[at][0], written[at]
                for node, token, guess in zip_longest(nodes, list(islice(best, len(nodes))), drafted):
                    reply.append(token)
                    if stops(at, reply):
                        del going[at]
                        break
                    if token != guess:
                        room = min(spare, min(limit, positions - len(prompts[at])) - len(reply) - 1)
                        new = _draft([*prompts[at], *reply], int(room))
                        going[at] = tree.add([token, *new], node), new
                        break
        return list(written.values())

    with attending_by_tree(model) as in_forests:
        if not in_forests:
            budget = TokenBudget.on(workers.device, cpu=1_024, gpu=4_096)
            return map_trees(decode, model, prompts, prompts, workers, budget, title, growth=1)
        # A GPU reports that its memory is full, so that the budget shrinks. An operating system may kill the process.
        fitting = max(1_024, _CPU_CACHE_BYTES // bytes_per_token(model))
        budget = TokenBudget.on(workers.device, cpu=min(fitting, _MOST_TOKENS), gpu=_MOST_TOKENS)
        growth, size = min(limit, _USUAL_REPLY), 384 if workers.device.type == "cpu" else 4_096
        return map_trees(decode, model, prompts, prompts, workers, budget, title, growth=growth, tree_tokens=size)


def _draft(tokens: Sequence[int], most: int) -> list[int]:
    """Prompt lookup: guess that the last tokens go on as they did before, since replies quote. The model checks it."""
    text = "".join(map(chr, tokens))
    for size in (16, 8, 4):  # a longer match earns a longer guess
        if (start := text.rfind(text[-size:], 0, -1)) >= 0:
            return list(tokens[start + size :][: min(most, size)])
    return []
