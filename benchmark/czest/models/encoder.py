"""An encoder's forward pass for QA and COPA, in training and evaluation."""

import inspect
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PretrainedConfig, PreTrainedModel

from czest.options.shared import Precision

from .backend import Tokens
from .batching import padded_inputs
from .fast import packing
from .precision import mixed_precision
from .workers import Workers

# Tested with padding, in bf16 and on two threads. By default any other runs unpadded, and evaluates in float32.
TESTED_TYPES = (*packing.TYPES, "distilbert", "electra", "albert", "deberta-v2", "mpnet", "rembert", "modernbert")


def span_logits(model: PreTrainedModel, batch: Sequence[Tokens], fast: bool) -> Tensor:
    """Start and end logits as [inputs, longest, 2] in float32, with −∞ after each input's end."""
    if fast and packing.can_pack(model, packing.SPAN_HEAD):
        return packing.span_logits(model, batch)

    def stock(batch: Sequence[Tokens]) -> Tensor:
        inputs = _inputs(model, batch)
        output = model(**inputs)
        logits = torch.stack([output.start_logits, output.end_logits], dim=-1).float()
        return logits.masked_fill(inputs["attention_mask"][..., None] == 0, -torch.inf)

    if is_tested(model.config):
        return stock(batch)
    # Padding would reach the real tokens of FNet or ConvBERT, for example.
    return pad_sequence(_by_length(stock, batch), batch_first=True, padding_value=-torch.inf)


def choice_logits(model: PreTrainedModel, batch: Sequence[Tokens], fast: bool) -> Tensor:
    """The multiple-choice head's one score for each input, in float32."""
    if fast and packing.can_pack(model, packing.CHOICE_HEAD):
        return packing.choice_logits(model, batch)

    def stock(batch: Sequence[Tokens]) -> Tensor:
        logits: Tensor = model(**{name: values[None] for name, values in _inputs(model, batch).items()}).logits
        return logits[0].float()

    if is_tested(model.config) and getattr(model.config, "summary_type", "first") == "first":
        return stock(batch)
    # Some heads read the last token or the mean, which padding would change.
    return torch.stack(_by_length(stock, batch))


def is_tested(config: PretrainedConfig) -> bool:
    return config.model_type in TESTED_TYPES


def encoder_precision(precision: Precision, config: PretrainedConfig, workers: Workers) -> Precision:
    return "float32" if precision == "auto" and not is_tested(config) else mixed_precision(precision, workers)


def runs_concurrently(model: PreTrainedModel, workers: Workers) -> bool:
    """Whether two batches may run at once. Some architectures, such as BigBird, change their state as they run."""
    return workers.is_fast_cpu and is_tested(model.config)


def _by_length(forward: Callable[[Sequence[Tokens]], Tensor], batch: Sequence[Tokens]) -> list[Tensor]:
    """Each input's output, from one pass for each length."""
    order = sorted(range(len(batch)), key=lambda position: len(batch[position].ids))
    groups = groupby((batch[position] for position in order), key=lambda tokens: len(tokens.ids))
    outputs = [output for _, group in groups for output in forward(list(group))]
    return [outputs[position] for position in np.argsort(order)]


def _inputs(model: PreTrainedModel, batch: Sequence[Tokens]) -> dict[str, Tensor]:
    inputs = padded_inputs([each.ids for each in batch], model.config.pad_token_id or 0, model.device)
    types = [each.types for each in batch if each.types is not None]
    if types and "token_type_ids" in inspect.signature(model.forward).parameters:
        inputs["token_type_ids"] = padded_inputs(types, 0, model.device)["input_ids"]
    if model.device.type == "mps" and is_tested(model.config):
        # It keeps a compiled graph for each shape, without bound, so lengths are rounded up.
        length = inputs["input_ids"].shape[1]
        more = max(0, min(-length % 32, model.config.max_position_embeddings - 2 - length))
        return {name: torch.nn.functional.pad(values, (0, more)) for name, values in inputs.items()}
    return inputs
