"""The one training loop. A task supplies an `Objective`; resuming, memory and processes are handled here."""

import math
import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt
import torch
from transformers import PreTrainedModel

from czest.base.progress import progress
from czest.base.storage import replacing, write_jsonl
from czest.models.batching import TokenBudget
from czest.models.fast.dropout import CheapDropout
from czest.models.fast.embeddings import TouchedRows, has_plain_embeddings
from czest.models.precision import computing, mixed_precision
from czest.models.workers import Workers
from morph_squad import InputError

from .schedule import Schedule

CHECKPOINT = "checkpoint.pt"
LOSSES = "losses.jsonl"
# In fp16 small gradients vanish, so the loss is scaled up: by half as much after an overflow, and by more again later.
_LOSS_SCALE, _RAISE_SCALE_EVERY = 2.0**16, 500

Log = Callable[[dict[str, float], int], None]


class Objective(Protocol):
    """A task's training examples, by position."""

    def __len__(self) -> int: ...

    def length(self, example: int) -> int:
        """The example's tokens."""

    def token_ids(self) -> npt.NDArray[np.integer] | None:
        """Every token id in the data, or None if all embedding rows should train."""

    def loss(self, model: PreTrainedModel, examples: Sequence[int], fast: bool) -> torch.Tensor:
        """The sum of the examples' losses. Without `fast`, by the model's stock forward pass."""


class Trainer:
    """Trains `model` in place, keeping the losses in `folder`, and a checkpoint from every `save_every` minutes."""

    def __init__(
        self,
        model: PreTrainedModel,
        objective: Objective,
        schedule: Schedule,
        folder: Path,
        workers: Workers,
        *,
        save_every: float = math.inf,
        log: Log | None = None,
    ) -> None:
        self.model, self._objective, self._schedule = model, objective, schedule
        self._folder, self._workers, self._save_every, self._log = folder, workers, save_every, log
        self._precision = mixed_precision(schedule.precision, workers)
        self._scale = self._most_scale = _LOSS_SCALE if self._precision == "fp16" else 1.0
        self._budget = TokenBudget.on(workers.device, cpu=1_536, gpu=16_384)
        self._dropout = CheapDropout() if workers.is_fast_cpu else nullcontext()
        self._history: list[dict[str, float]] = []

        self._touched = None
        if workers.fast and has_plain_embeddings(model) and (token_ids := objective.token_ids()) is not None:
            self._touched = TouchedRows(model.get_input_embeddings(), token_ids)
            model.set_input_embeddings(self._touched)
        self._parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        # Biases and normalisation weights, the vectors, are not decayed.
        groups = [
            {"params": [each for each in self._parameters if (each.dim() > 1) == decayed], "weight_decay": decay}
            for decayed, decay in ((True, schedule.weight_decay), (False, 0.0))
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True)

    def epochs(self, title: str = "Training") -> Iterator[int]:
        """Train from the checkpoint, if there is one, and pause after each epoch with its number, counted from 1.

        A checkpoint follows the pause, so whatever the caller does in it is repeated after a kill, never skipped.
        """
        self._resume()
        # This keeps the count, but stops MKL from varying it. Evaluating does too, and a resumed run must not differ.
        torch.set_num_threads(torch.get_num_threads())
        examples = len(self._objective)
        total, per_epoch = self._schedule.steps(examples), self._schedule.steps_per_epoch(examples)
        saved = time.monotonic()
        with progress(title, total, "steps", len(self._history)) as bar:
            for batch in self._schedule.batches(examples, len(self._history)):
                record = self._step(batch)
                bar.set_postfix(loss=f"{record['loss']:.3f}", refresh=False)
                bar.update()
                step = len(self._history)
                if step % per_epoch == 0 or step == total:
                    self.model.eval()
                    self._write_losses()
                    yield math.ceil(step / per_epoch)
                if self._workers.is_main and time.monotonic() - saved >= 60 * self._save_every:
                    self._save()
                    saved = time.monotonic()

    def finished_model(self) -> PreTrainedModel:
        """The model in its stock shape again, ready to be saved. Training cannot go on after this."""
        if self._touched is not None:
            self.model.set_input_embeddings(self._touched.merged())
        return self.model.eval()

    def _step(self, batch: list[int]) -> dict[str, float]:
        step = len(self._history)
        # Seeding each step makes dropout the same after a resume, with no generator state to store.
        seed = int(np.random.SeedSequence([self._schedule.seed, step, self._workers.rank]).generate_state(1)[0])
        if step % _RAISE_SCALE_EVERY == 0:
            self._scale = min(2 * self._scale, self._most_scale)
        while True:
            loss = self._budget.fit(lambda: self._backward(batch, seed))
            if self._workers.size > 1:
                self._add_up_gradients(loss)
            if self._scale > 1:
                for gradient in (each.grad for each in self._parameters if each.grad is not None):
                    gradient.div_(self._scale)
            norm = torch.nn.utils.clip_grad_norm_(self._parameters, self._schedule.max_grad_norm)
            if self._scale == 1 or norm.isfinite():
                break
            self._scale /= 2  # the step is repeated, not skipped: a short training has none to spare
        rate = self._schedule.rate(step, len(self._objective))
        record = {"step": step + 1, "loss": loss.item(), "grad_norm": norm.item(), "learning_rate": rate}
        if not math.isfinite(record["loss"] + record["grad_norm"]):
            self._write_losses()
            raise InputError(
                f"Training stopped at step {step + 1}: the loss or its gradient is NaN or infinite. "
                "Try a lower --learning-rate, or --precision float32, with a new --out."
            )
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        try:
            self._optimizer.step()
        except torch.OutOfMemoryError as error:
            raise InputError(
                f"Out of memory: in any --precision, each process needs {16 * self.model.num_parameters() / 2**30:.1f} "
                "GiB for the weights, their gradients and AdamW's state. Use a larger GPU or a smaller model."
            ) from error
        if self._touched is not None:
            self._touched.decay *= 1 - rate * self._schedule.weight_decay
        self._history.append(record)
        if self._log:
            self._log({name: value for name, value in record.items() if name != "step"}, step + 1)
        return record

    def _backward(self, batch: list[int], seed: int) -> torch.Tensor:
        """Accumulate this process's part of the batch's mean loss, in micro-batches of similar length."""
        self.model.train()
        self._optimizer.zero_grad()
        share = sorted(batch, key=self._objective.length)[self._workers.rank :: self._workers.size]
        total = torch.zeros((), device=self._workers.device)
        with self._workers.seeded(seed):
            for positions in self._budget.batches([self._objective.length(example) for example in share]):
                examples = [share[position] for position in positions]
                with computing(self._workers, self._precision), self._dropout:
                    loss = self._objective.loss(self.model, examples, self._workers.fast) / len(batch)
                (loss * self._scale).backward()
                total += loss.detach()
        return total

    def _add_up_gradients(self, loss: torch.Tensor) -> None:
        # A process may have had no example. A weight that none of them used must stay without a gradient.
        used = torch.tensor([float(each.grad is not None) for each in self._parameters], device=loss.device)
        self._workers.add_up([loss, used])
        gradients = []
        for parameter, users in zip(self._parameters, used.tolist(), strict=True):
            if users:
                parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
                gradients.append(parameter.grad)
        self._workers.add_up(gradients)

    def _save(self) -> None:
        state = {
            "weights": self.model.state_dict(),
            "optimizer": self._optimizer.state_dict(),
            "history": self._history,
            "budget": self._budget.tokens,
            "scale": self._scale,
        }
        save_tensors(state, self._folder / CHECKPOINT)
        self._write_losses()

    def _resume(self) -> None:
        path = self._folder / CHECKPOINT
        found = self._workers.gather(path.exists())
        if any(found) != all(found):
            raise InputError(f"Only some processes see {path}. Training needs a folder that all machines share.")
        if all(found):
            state = load_tensors(path, "Without it, training starts anew.")
            self.model.load_state_dict(state["weights"])
            self._optimizer.load_state_dict(state["optimizer"])
            self._history, self._budget.tokens = state["history"], state["budget"]
            self._scale = state.get("scale", self._scale)

    def _write_losses(self) -> None:
        if self._workers.is_main:
            write_jsonl(self._folder / LOSSES, self._history)


def load_tensors(path: Path, advice: str, *, mmap: bool = False) -> Any:
    """With `mmap`, which takes only a path, weights are read when they are used."""
    with path.open("rb") as file:
        try:
            return torch.load(path if mmap else file, map_location="cpu", weights_only=True, mmap=mmap)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
            cause = str(error).partition(".")[0] or "it is empty"
            raise InputError(f"Could not read {path}: {cause}. {advice}") from error


def save_tensors(state: Mapping[str, object], path: Path) -> None:
    # Given a path, PyTorch's own writer would not say why a write failed.
    with replacing(path) as temporary, temporary.open("wb") as file:
        torch.save(state, file)
