"""PEFT adapters, in a folder or in memory. They are never merged, which in half precision would round them away."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from morph_squad import InputError

if TYPE_CHECKING:
    from peft import PeftConfig
    from transformers import PreTrainedModel

CONFIG = "adapter_config.json"
WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
MERGE = "Merge it with PEFT's `merge_and_unload()`, save that and the tokenizer, and pass the new folder."


def read_config(folder: Path, name: str) -> PeftConfig:
    if not find_spec("peft"):
        raise InputError(f"{name} is a PEFT adapter, which needs the package peft: pip install 'czest[peft]'. {MERGE}")
    from peft import PeftConfig

    try:
        config = PeftConfig.from_pretrained(str(folder))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The {CONFIG} of {name} is damaged, or from a newer peft: {error}") from error
    check_kind(config, name)
    return config


def check_kind(config: PeftConfig, name: str) -> None:
    """czest calls the model inside PEFT's wrapper, so the adapter must lie wholly in its layers."""
    needs_wrapper = config.is_prompt_learning or config.peft_type in ("XLORA", "POLY")
    if needs_wrapper or any(getattr(config, key, None) for key in ("alora_invocation_tokens", "megatron_config")):
        raise InputError(
            f"{name} is a kind of adapter that czest cannot run. LoRA, DoRA and IA3 are among those it can."
        )


def apply(model: PreTrainedModel, folder: Path, name: str) -> set[str]:
    """Add the adapter to the model's layers. Gives the model's own weights that it replaced, such as a head's."""
    import peft

    try:
        peft.PeftModel.from_pretrained(model, str(folder), torch_device="cpu", strict_adapter_check="error")
    except RuntimeError as error:
        if "out of memory" in str(error):
            raise
        cause = " ".join(str(error).split())
        raise InputError(f"The adapter {name} does not fit its base model: {cause:.300} {MERGE}") from error
    saved = ".modules_to_save.default."
    return {key.replace(saved, ".") for key in model.state_dict() if saved in key}
