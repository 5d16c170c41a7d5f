"""`MODEL`, resolved: a Hub id, a folder, or a training run, loaded with Transformers' own classes."""

from __future__ import annotations

import copy
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import torch
import transformers
from transformers.models.auto import modeling_auto

from czest.base.gc import gc_paused
from czest.base.hashing import digest, file_digest
from czest.base.offline import must_use_cache, offline_if
from czest.base.storage import user_path
from czest.base.types import File
from czest.data.files import read_json
from czest.data.overlap import Seen
from czest.options.shared import Precision
from czest.runs.folder import MEMBERS, RESULT, SETTINGS, TRAINED_ON
from czest.runs.record import ModelRecord
from morph_squad import DownloadError, InputError

from . import adapters
from .environment import environment_defaults
from .fast.kernels import mkl_is_slow, transpose_conv1d
from .placement import Placement, place
from .workers import Workers

if TYPE_CHECKING:
    from transformers import GenerationConfig, PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

Head = Literal["base", "qa", "choice", "causal", "seq2seq"]

HEADS = {
    "base": ("AutoModel", "encoder", ""),
    "qa": ("AutoModelForQuestionAnswering", "question-answering", "Fine-tune it with `czest train qa`."),
    "choice": ("AutoModelForMultipleChoice", "multiple-choice", "Fine-tune it with `czest train copa`."),
    "causal": ("AutoModelForCausalLM", "language-model", ""),
    "seq2seq": ("AutoModelForSeq2SeqLM", "language-model", ""),
}
_NO_LIMIT = 1_000_000
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
# What architectures such as MPT and LED call `max_position_embeddings`.
_OTHER_LIMITS = ("max_seq_len", "max_encoder_position_embeddings", "max_target_positions")


@dataclass(frozen=True)
class Checkpoint:
    """Where a model's files are. An ensemble has several `members`; a preset has none, and any other model one."""

    name: str
    members: tuple[str, ...]
    config: PretrainedConfig
    revision: str | None = None  # the Hub commit
    offline: bool = False  # the Hub was out of reach
    base: Checkpoint | None = None  # of an adapter
    adapter: Path | None = None  # its files on this machine

    @property
    def quantisation(self) -> str | None:
        settings = getattr(self.config, "quantization_config", None)
        method = settings and dict(settings).get("quant_method", "bitsandbytes")
        return getattr(method, "value", method) or None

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
        return kind in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES or self._is_only_multimodal

    @property
    def _is_only_multimodal(self) -> bool:
        """Mistral Small 3.1 and Qwen-VL have no class for text alone. Theirs also takes a prompt without images."""
        kind = self.config.model_type
        return (
            kind in modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
            and kind not in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
        )

    def describe(self) -> ModelRecord:
        return self._record

    @cached_property
    def _record(self) -> ModelRecord:
        """It holds the Hub commit, or a hash of the folder's weights. An adapter's is followed by its base's."""
        base = f"+{self.base.describe().revision}" if self.base else ""
        if self.revision:
            return ModelRecord(self.name, self.revision + base, "hub" if self.members else "preset", len(self.members))
        files = [path for member in self.members for path in _weight_files(Path(member))]
        if self.adapter:
            files = [path for name in (adapters.CONFIG, *adapters.WEIGHTS) for path in self.adapter.glob(name)]
        weights = [*map(file_digest, files), *filter(None, [base])]
        return ModelRecord(self.name, digest(weights) if weights else None, "folder", len(self.members))

    def trained_on(self) -> Seen:
        """The examples that czest trained this model on."""
        if not self.members:
            return Seen()
        place = self.members[0]
        if (folder := Path(place).resolve()).is_dir() and folder.parent.name == MEMBERS:
            place = str(folder.parents[1])
        with _loading(self.name, self.offline):
            path = _optional_file(place, TRAINED_ON, self.revision)
        if self.base and not path:
            return self.base.trained_on()
        return Seen.from_json(read_json(path), f"{TRAINED_ON} of {self.name}") if path else Seen()

    @property
    def _positions(self) -> int:
        config = self.config.get_text_config()
        # Only a name that the architecture declares: a config file may hold any other key as a leftover.
        name = next((each for each in _OTHER_LIMITS if hasattr(type(config), each)), "max_position_embeddings")
        return getattr(config, name, None) or 0

    @property
    def has_position_limit(self) -> bool:
        """False for models such as T5, which run on longer inputs than they were trained on."""
        return self._positions > 0

    def max_tokens(self, tokenizer: PreTrainedTokenizerBase) -> int:
        """The longest input that the model's positions allow, or else that it was made for."""
        config = self.config.get_text_config()
        if not self.has_position_limit:
            return min(int(tokenizer.model_max_length), _NO_LIMIT)
        # The RoBERTa family counts positions from just after its padding id.
        shifted = "roberta" in config.model_type or config.model_type in ("camembert", "mpnet", "longformer")
        return int(self._positions - (config.pad_token_id + 1 if shifted else 0))

    def tokenizer(self) -> PreTrainedTokenizerBase:
        tokenizer = self._read_tokenizer()
        # For a folder without tokenizer files, Transformers builds one that knows only special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise InputError(f"{self.name} has no tokenizer files. Save the tokenizer beside the model.")
        embedded = getattr(self.config.get_text_config(), "vocab_size", None)
        if embedded and max([len(tokenizer) - 1, *tokenizer.added_tokens_decoder]) >= embedded:
            _refuse_tokens_from(embedded, tokenizer, self.name)
        return tokenizer

    def _read_tokenizer(self) -> PreTrainedTokenizerBase:
        place = self.members[0]
        with _loading(self.name, self.offline):
            if self.base and not _optional_file(place, "tokenizer_config.json", self.revision):
                return self.base._read_tokenizer()
            return transformers.AutoTokenizer.from_pretrained(
                place, revision=self.revision, config=self.config, trust_remote_code=False
            )

    def generation_config(self) -> GenerationConfig | None:
        files = self.base or self
        with quietly(), offline_if(files.offline), suppress(OSError, ValueError):  # the file is optional
            return transformers.GenerationConfig.from_pretrained(files.members[0], revision=files.revision)
        return None

    def place(self, precision: Precision, workers: Workers) -> Placement:
        """For a language model. Its weights are counted from the config, before any is downloaded."""
        count = 0  # only its own package can measure a quantised model
        if not self.quantisation:
            auto_class = self._auto_class("seq2seq" if self.config.is_encoder_decoder else "causal")
            with _loading(self.name, self.offline), torch.device("meta"):
                count = auto_class.from_config(
                    copy.deepcopy(self.config), trust_remote_code=False, attn_implementation="eager"
                ).num_parameters()
        return place(self.name, self.config, count, precision, workers)

    def lent(self) -> AbstractContextManager[None]:
        """Surrounds the loading and every use of a model."""
        return nullcontext()

    def load(
        self, head: Head, workers: Workers, *, member: int = 0, placement: Placement | None = None
    ) -> PreTrainedModel:
        """The model for inference, by default in float32. None of its weights may be missing."""
        # A reranker's head has the name and shape of a multiple-choice head.
        classifier = re.search(r"\w+Classification", " ".join(self.config.architectures or ()))
        if classifier and head != "base":
            _, head_name, advice = HEADS[head]
            raise InputError(f"{self.name} is a classifier ({classifier[0]}), not a {head_name} model. {advice}")
        with workers.seeded(0):  # an unused pooler may be drawn at random
            model = self._load(head, member, workers.device, placement or Placement(), head == "base")
        if workers.is_fast_cpu and mkl_is_slow():
            transpose_conv1d(model)
        return model.eval()

    def load_for_training(self, head: Head, workers: Workers, seed: int) -> PreTrainedModel:
        """The model in float32. If it lacks this head, a new one is drawn from `seed`."""
        with workers.seeded(seed):
            return self._load(head, 0, workers.device, Placement(), True).eval()

    def _auto_class(self, head: Head) -> Any:
        multimodal = head == "causal" and self._is_only_multimodal
        return getattr(transformers, "AutoModelForImageTextToText" if multimodal else HEADS[head][0])

    def _load(
        self, head: Head, member: int, device: torch.device, placement: Placement, may_lack_head: bool, /
    ) -> PreTrainedModel:
        _, head_name, advice = HEADS[head]
        model, missing = (self.base or self)._read_weights(self._auto_class(head), member, device, placement)
        if self.adapter:
            with _loading(self.name, offline=True):
                missing -= adapters.apply(model, self.adapter, self.name)
        if may_lack_head:
            body, advice = "" if head == "base" else f"{model.base_model_prefix}.", ""
            missing = {key for key in missing if key.startswith(body) and "pooler" not in key}
        if missing:
            raise InputError(f"{self.name} is not a whole {head_name} model: {min(missing)} would be random. {advice}")
        return model

    def _read_weights(
        self, auto_class: Any, member: int, device: torch.device, placement: Placement
    ) -> tuple[PreTrainedModel, set[str]]:
        """Each tensor goes from its file straight to its device. Also gives the weights that the files lack."""
        attention = getattr(self.config, "_attn_implementation", None)
        # It would read the numbers as plain weights.
        if self.quantisation and not transformers.quantizers.AutoHfQuantizer.supports_quant_method(
            dict(self.config.quantization_config)
        ):
            raise InputError(f"{self.name} is quantised by {self.quantisation!r}, which Transformers does not know.")
        with (
            # A quantiser raises RuntimeError on hardware that it does not serve.
            _loading(self.name, self.offline, *[RuntimeError] if self.quantisation else []),
            # For .bin weights, Transformers would have a bot open a pull request on the model's repository.
            environment_defaults(DISABLE_SAFETENSORS_CONVERSION="1"),
            _without_adapter(self.members[member]) as place,
        ):
            model, report = auto_class.from_pretrained(
                place,
                revision=self.revision,
                dtype=placement.dtype,
                device_map="sequential" if placement.room else None if device.type == "cpu" else device,
                max_memory=placement.room,
                trust_remote_code=False,
                # Any other kind that a config names can be a kernel, which would be fetched from the Hub and run.
                attn_implementation=attention if attention in ("eager", "sdpa") else None,
                # On a GPU, Transformers would swap in kernels from the Hub when training starts.
                use_kernels=False,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
        if "disk" in getattr(model, "hf_device_map", {}).values():
            raise InputError(f"{self.name} does not fit on this machine's GPUs. Use a smaller checkpoint, or --server.")
        return model, {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}


def find_checkpoint(model: File, *, as_base: bool = False) -> Checkpoint:
    """Resolve a Hub id (optionally `ID@REVISION`), a folder, or the `--out` of a training run."""
    name, folder = str(model), user_path(model)
    members: tuple[str, ...] = (str(folder),)
    revision, base_revision = None, ""
    if folder.is_dir():
        if (folder / SETTINGS).exists() and not (folder / RESULT).exists():
            raise InputError(f"{name} is an unfinished training run. Repeat its command to finish it.")
        members = tuple(sorted(map(str, folder.glob(f"{MEMBERS}/seed-*")))) or members
        for member in members:
            if not (Path(member, "config.json").exists() or (folder / adapters.CONFIG).exists()):
                raise InputError(f"{member} is not a model's folder: it has no config.json.")
        if (folder / SETTINGS).exists():
            chosen = read_json(folder / RESULT).get("selection", {}).get("members", members)
            if len(chosen) != len(members):
                raise InputError(f"{name} is an ensemble of {len(chosen)} models, but holds {len(members)}.")
    elif folder.exists() or name.startswith((".", "/", "~")):
        raise InputError(f"{name} is not a model's folder. MODEL comes first, and DATA second.")
    else:
        repo, _, pinned = name.partition("@")
        own_revision, _, base_revision = pinned.partition("+")
        members, revision = (repo,), own_revision or None
    offline = not folder.is_dir() and must_use_cache(members[0], "model")
    with _loading(name, offline):
        adapter = _optional_file(members[0], adapters.CONFIG, revision)
        if not folder.is_dir():
            # The snapshot's folder is named for its commit, which keeps all later files at the same one.
            first = adapter or transformers.utils.cached_file(members[0], "config.json", revision=revision)
            revision = Path(first).parent.name
        if not adapter or (as_base and _weight_files(folder)):
            config = transformers.AutoConfig.from_pretrained(members[0], revision=revision, trust_remote_code=False)
            return Checkpoint(name, members, config, revision, offline)
    if as_base:
        raise InputError(f"{name} is an adapter too.")
    base = _find_base(name, adapter.parent, base_revision)
    with _loading(name, offline):
        if not any(_optional_file(members[0], file, revision) for file in adapters.WEIGHTS):
            raise InputError(f"The adapter {name} has no {adapters.WEIGHTS[0]}.")
    return Checkpoint(name, members, base.config, revision, offline, base, adapter.parent)


def _find_base(name: str, adapter: Path, revision: str) -> Checkpoint:
    """The model that lies beside an adapter in its folder, or else the one that the adapter names."""
    config = adapters.read_config(adapter, name)
    base = name if _weight_files(user_path(name)) else config.base_model_name_or_path
    if not base:
        raise InputError(f"The adapter {name} names no base model. Set base_model_name_or_path in {adapters.CONFIG}.")
    if (revision := revision or config.revision or "") and not user_path(base).exists():
        base = f"{base}@{revision}"
    try:
        found = find_checkpoint(base, as_base=True)
    except (InputError, DownloadError) as error:
        raise type(error)(f"{name} is an adapter, whose {adapters.CONFIG} names the base {base}. {error}") from error
    if len(found.members) > 1:
        raise InputError(f"The base of the adapter {name} is an ensemble. Name one of its members.")
    return found


def _weight_files(folder: Path) -> list[Path]:
    return [path for pattern in _WEIGHTS for path in sorted(folder.glob(pattern)) if path.name not in adapters.WEIGHTS]


@contextmanager
def _without_adapter(place: str) -> Iterator[str]:
    """Transformers would apply an adapter that lies beside the weights, and then not say which of those are missing."""
    with ExitStack() as stack:
        if Path(place, adapters.CONFIG).exists():
            files, place = Path(place).resolve().iterdir(), stack.enter_context(tempfile.TemporaryDirectory())
            for file in (file for file in files if file.name != adapters.CONFIG):
                Path(place, file.name).symlink_to(file)
        yield place


def _optional_file(place: str, name: str, revision: str | None) -> Path | None:
    """A file of a folder or a Hub repository. If the repository is out of reach, loading its config says so."""
    with suppress(OSError):
        if found := transformers.utils.cached_file(place, name, revision=revision):
            return Path(found)
    return None


def _refuse_tokens_from(size: int, tokenizer: PreTrainedTokenizerBase, name: str) -> None:
    """Have the tokenizer refuse a text with a token that has no embedding. Many models have such a token, unused."""
    stock = type(tokenizer)

    def checked(self: PreTrainedTokenizerBase, *texts: object, **options: object) -> object:
        encoded = stock.__call__(self, *texts, **options)
        if (largest := _largest(encoded["input_ids"])) >= size:
            raise InputError(
                f"The tokenizer of {name} has {len(self):,} tokens, but the model embeds only {size:,}, and the text "
                f"needs {self.convert_ids_to_tokens(largest)!r}. Save the model with the tokenizer that it was "
                "trained with, or call `resize_token_embeddings` and train it."
            )
        return encoded

    tokenizer.__class__ = type(stock.__name__, (stock,), {"__call__": checked})  # the name is saved with it


def _largest(ids: Any) -> int:
    """Of token ids for one text or several."""
    if not isinstance(ids, list):
        return int(ids.max())
    return max(map(_largest, ids) if ids and isinstance(ids[0], list) else ids, default=0)


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back Transformers' reports and bars on loading and saving, whose findings are checked here instead."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.set_tqdm_hook(_delayed_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(bars)


def _delayed_bar(factory: Callable[..., object], args: tuple[object, ...], options: dict[str, object]) -> object:
    return factory(*args, **{**options, "delay": 5})


@contextmanager
def _loading(name: str, offline: bool, *refusals: type[Exception]) -> Iterator[None]:
    from safetensors import SafetensorError

    faults: tuple[type[Exception], ...] = (OSError, ValueError, ImportError, SafetensorError, *refusals)
    try:
        # Transformers imports each class on first use.
        with gc_paused(), quietly(), offline_if(offline):
            yield
    except pickle.UnpicklingError as error:
        raise InputError(f"The weights of {name} are damaged, or hold more than tensors and could run code.") from error
    except InputError:
        raise
    except faults as error:
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, OSError) and not user_path(name).exists():
            raise DownloadError(
                f"Could not get the model {name}: {cause} To use a local copy, pass its folder."
            ) from error
        raise InputError(f"Could not load the model {name}: {cause}") from error
