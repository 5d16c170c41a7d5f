"""How Marian, NLLB and T5 models are told a direction, and which ones they know."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import langcodes
from transformers import PreTrainedTokenizerBase

from czest.models.checkpoint import Checkpoint
from morph_squad import InputError

_OPUS_NAME = re.compile(r"(.*opus-mt-(?:tc-(?:big|base)-)?)([A-Za-z_]+)-([A-Za-z_]+)")
_T5_TASK = re.compile(r"translation_(\w+)_to_(\w+)")
_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")


class Direction(NamedTuple):
    prefix: str = ""  # put before each sentence
    source_code: str | None = None  # the tokenizer's `src_lang`
    first_token: str | None = None  # forced at the start of the output


def find_direction(checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase, source: str, target: str) -> Direction:
    """What makes the model translate `source` to `target`. Without evidence that it can, this is an error."""
    kind = checkpoint.config.model_type
    family = {"marian": _marian, "m2m_100": _nllb, "nllb-moe": _nllb, "t5": _t5}.get(kind)
    if family is None:
        raise InputError(f"{checkpoint.name} is a {kind} model; a translator is Marian, NLLB or T5.")
    direction, known = family(checkpoint, tokenizer, source, target)
    if direction is None:
        raise InputError(f"{checkpoint.name} does not translate {source} to {target}: {known}.")
    return direction


def goes_both_ways(checkpoint: Checkpoint) -> bool:
    if checkpoint.config.model_type == "t5":
        pairs = _t5_prefixes(checkpoint)
        return bool(pairs) and all((target, source) in pairs for source, target in pairs)
    return checkpoint.config.model_type in ("m2m_100", "nllb-moe")


def opus_sibling(name: str) -> str | None:
    """`opus-mt-yy-xx` for `opus-mt-xx-yy`: on the Hub, or in the folder beside it."""
    is_folder = Path(name).is_dir()
    found = _OPUS_NAME.fullmatch(str(Path(name)) if is_folder else name.partition("@")[0])
    sibling = f"{found[1]}{found[3]}-{found[2]}" if found else None
    return None if sibling and is_folder and not Path(sibling).is_dir() else sibling


def find_code(lang: str, codes: Iterable[str]) -> str | None:
    """The one of a model's `codes`, such as `cs`, `ces` or `ces_Latn`, that means `lang` in its usual script."""
    wanted = _language_and_script(lang)
    return next((code for code in sorted(codes) if _language_and_script(code) == wanted), None)


def _language_and_script(code: str) -> tuple[str | None, str | None]:
    if not langcodes.tag_is_valid(code):
        return code, None
    language = langcodes.Language.get(code).prefer_macrolanguage()
    return language.language, language.maximize().script


def _marian(
    checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase, source: str, target: str
) -> tuple[Direction | None, str]:
    declared = [tokenizer.init_kwargs.get(key) for key in ("source_lang", "target_lang")]
    if not all(declared):
        if not (named := _OPUS_NAME.fullmatch(Path(checkpoint.name).name.partition("@")[0])):
            return None, "its direction is unknown, so set source_lang and target_lang in its tokenizer_config.json"
        declared = [named[2], named[3]]
    sources, targets = (re.split("[+_]", codes) for codes in declared)
    # A model with several targets picks one by a token such as >>ces<<.
    tokens = [token[2:-2] for token in tokenizer.get_vocab() if re.fullmatch(r">>\w+<<", token)]
    known = f"it translates {declared[0]} to {declared[1]}"
    if not find_code(source, sources):
        return None, known
    if code := find_code(target, tokens):
        return Direction(f">>{code}<< "), known
    return Direction() if len(targets) == 1 and find_code(target, targets) else None, known


def _nllb(
    checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase, source: str, target: str
) -> tuple[Direction | None, str]:
    codes = [token for token in tokenizer.get_added_vocab() if _NLLB_CODE.fullmatch(token)]
    source_code, target_code = find_code(source, codes), find_code(target, codes)
    if not (source_code and target_code and hasattr(tokenizer, "set_src_lang_special_tokens")):
        return None, "its tokenizer has no NLLB code (such as ces_Latn) for one of them"
    return Direction(source_code=source_code, first_token=target_code), ""


def _t5(
    checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase, source: str, target: str
) -> tuple[Direction | None, str]:
    prefixes = _t5_prefixes(checkpoint)
    known = ", ".join(" to ".join(pair) for pair in prefixes) or "no translation task"
    direction = Direction(prefixes[source, target]) if (source, target) in prefixes else None
    return direction, f"its config names {known}"


def _t5_prefixes(checkpoint: Checkpoint) -> dict[tuple[str, str], str]:
    tasks = getattr(checkpoint.config, "task_specific_params", None) or {}
    return {
        (found[1], found[2]): tasks[name].get("prefix", "") for name in tasks if (found := _T5_TASK.fullmatch(name))
    }
