"""`MODEL`, resolved: a Hub id, a folder, or a training run, loaded with Transformers' own classes."""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from czest.collector import collector_paused
from czest.data.files import read_json
from czest.hashing import digest, file_digest
from czest.offline import must_use_cache, offline_if
from czest.results.record import MEMBERS, RESULT, SETTINGS, TRAINED_ON, read_result
from morph_squad import DownloadError, InputError

from .kernels import prepare_for_inference

_HEADS = {
    "qa": ("AutoModelForQuestionAnswering", "question-answering", "Fine-tune it with `czest train qa`."),
    "choice": ("AutoModelForMultipleChoice", "multiple-choice", "Fine-tune it with `czest train copa`."),
    "causal": ("AutoModelForCausalLM", "language-model", ""),
    "seq2seq": ("AutoModelForSeq2SeqLM", "language-model", ""),
}
_NO_LIMIT = 1_000_000

# For .bin weights, Transformers would have a bot open a pull request on the model's repository.
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")


@dataclass(frozen=True)
class Model:
    """Where a model's files are. An ensemble has several `members`; any other model has one."""

    name: str
    members: tuple[str, ...]
    config: Any
    revision: str | None = None  # the Hub commit
    offline: bool = False  # the Hub was out of reach

    @property
    def is_generator(self) -> bool:
        """Whether the model writes text. Encoders have causal classes too, but their weights do not fit them."""
        kind, classes = self.config.model_type, " ".join(self.config.architectures or ())
        if re.search(r"For(QuestionAnswering|MultipleChoice|\w+Classification)", classes):
            return False
        if self.config.is_encoder_decoder:
            return True
        if kind in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES or kind == "xlnet":
            return bool(getattr(self.config, "is_decoder", False))
        return kind in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    def describe(self) -> dict[str, Any]:
        """What a run records: the Hub commit, or a hash of the folder's weights."""
        weights = [
            file_digest(path)
            for member in self.members
            for pattern in ("*.safetensors", "pytorch_model*.bin")
            for path in sorted(Path(member).glob(pattern))
        ]
        return {
            "name": self.name,
            "revision": digest(weights) if weights else self.revision,
            "members": len(self.members),
        }

    def trained_on(self) -> list[str]:
        """The fingerprints of the examples that czest trained this model on."""
        folder = Path(self.name).expanduser().resolve()
        path = (folder.parents[1] if folder.parent.name == MEMBERS else folder) / TRAINED_ON
        return list(read_json(path)) if path.is_file() else []

    @property
    def has_position_limit(self) -> bool:
        """False for models such as T5, which run on longer inputs than they were trained on."""
        return bool((getattr(self.config.get_text_config(), "max_position_embeddings", None) or -1) > 0)

    def max_tokens(self, tokenizer: Any) -> int:
        """The longest input that the model's positions allow, or else that it was made for."""
        config = self.config.get_text_config()
        if not self.has_position_limit:
            return min(int(tokenizer.model_max_length), _NO_LIMIT)
        # The RoBERTa family counts positions from just after its padding id.
        shifted = "roberta" in config.model_type or config.model_type in ("camembert", "mpnet", "longformer")
        return int(config.max_position_embeddings - (config.pad_token_id + 1 if shifted else 0))

    def tokenizer(self) -> Any:
        with _loading(self.name, self.offline):
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.members[0], revision=self.revision, trust_remote_code=False
            )
        # For a folder without tokenizer files, Transformers builds one that knows only special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise InputError(f"{self.name} has no tokenizer files. Save the tokenizer beside the model.")
        return tokenizer

    def load(
        self,
        head: str,
        device: torch.device,
        *,
        member: int = 0,
        to_train: bool = False,
        dtype: torch.dtype = torch.float32,
    ) -> Any:
        """The network with a `qa`, `choice`, `causal` or `seq2seq` head. Only one `to_train` may get a new head."""
        auto_class, head_name, advice = _HEADS[head]
        attention = self.config._attn_implementation
        with _loading(self.name, self.offline):
            network, report = getattr(transformers, auto_class).from_pretrained(
                self.members[member],
                revision=self.revision,
                dtype=dtype,
                trust_remote_code=False,
                # Any other kind that a config names can be a kernel, which would be fetched from the Hub and run.
                attn_implementation=attention if attention in ("eager", "sdpa") else None,
                output_loading_info=True,
            )
        missing = sorted(report["missing_keys"])
        if to_train:
            body, advice = f"{network.base_model_prefix}.", ""
            missing = [key for key in missing if key.startswith(body) and "pooler" not in key]
        if missing:
            raise InputError(f"{self.name} is not a whole {head_name} model: {missing[0]} would be random. {advice}")
        if not to_train:
            prepare_for_inference(network, device)
        return network.to(device).eval()


def find_model(model: str | PathLike[str]) -> Model:
    """Resolve a Hub id (optionally `ID@REVISION`), a folder, or the `--out` of a training run."""
    name, folder = str(model), Path(model).expanduser()
    members: tuple[str, ...] = (str(folder),)
    revision = None
    if folder.is_dir():
        if (folder / SETTINGS).exists() and not (folder / RESULT).exists():
            raise InputError(f"{name} is an unfinished training run. Repeat its command to finish it.")
        members = tuple(sorted(map(str, folder.glob(f"{MEMBERS}/seed-*")))) or members
        for member in members:
            if not (Path(member) / "config.json").exists():
                raise InputError(f"{member} is not a model's folder: it has no config.json.")
        if (folder / SETTINGS).exists():
            chosen = read_result(folder).get("selection", {}).get("members", members)
            if len(chosen) != len(members):
                raise InputError(f"{name} is an ensemble of {len(chosen)} models, but holds {len(members)}.")
    elif folder.exists() or name.startswith((".", "/", "~")):
        raise InputError(f"{name} is not a model's folder. MODEL comes first, and DATA second.")
    else:
        repo, _, revision = name.partition("@")
        members = (repo,)
    offline = not folder.is_dir() and must_use_cache(members[0], "model")
    with _loading(name, offline):
        config = transformers.AutoConfig.from_pretrained(members[0], revision=revision or None, trust_remote_code=False)
        if not folder.is_dir():
            # The snapshot's folder is named for its commit, which keeps all later files at the same one.
            revision = Path(
                transformers.utils.cached_file(members[0], "config.json", revision=revision or None)
            ).parent.name
    return Model(name, members, config, revision, offline)


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back Transformers' reports and bars on loading and saving, whose findings are checked here instead."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.set_tqdm_hook(_short_lived_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(bars)


def _short_lived_bar(factory: Any, args: Any, options: dict[str, Any]) -> Any:
    return factory(*args, **{**options, "delay": 5})


@contextmanager
def _loading(name: str, offline: bool) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        # Transformers imports each class on first use.
        with collector_paused(), quietly(), offline_if(offline):
            yield
    except pickle.UnpicklingError as error:
        raise InputError(f"The weights of {name} are damaged, or hold more than tensors and could run code.") from error
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, OSError) and not Path(name).exists():
            raise DownloadError(
                f"Could not get the model {name}: {cause} To use a local copy, pass its folder."
            ) from error
        raise InputError(f"Could not load the model {name}: {cause}") from error
