"""GPT4Est's two shapes, and a tiny one for trying the command."""

from typing import NamedTuple

import transformers

from czest.training.schedule import Schedule

# The paper trained for 3 epochs with Transformers' defaults. It does not give its batch size.
PAPER_SCHEDULE = Schedule(learning_rate=5e-5, batch_size=32, epochs=3, warmup=0, weight_decay=0.0, seed=1)


class Preset(NamedTuple):
    layers: int
    heads: int
    width: int
    context: int = 1_024
    vocab_size: int = 50_257
    schedule: Schedule = PAPER_SCHEDULE

    def config(self) -> transformers.GPT2Config:
        return transformers.GPT2Config(
            n_layer=self.layers,
            n_head=self.heads,
            n_embd=self.width,
            n_positions=self.context,
            vocab_size=self.vocab_size,
            bos_token_id=0,
            eos_token_id=0,
            activation_function="gelu_pytorch_tanh",  # GPT-2's own function, as one kernel
        )


PRESETS = {
    "base": Preset(12, 12, 768),
    "large": Preset(24, 16, 1_536),
    "tiny": Preset(
        2, 4, 128, 256, 1_000, Schedule(3e-3, batch_size=2, epochs=3, warmup=0.05, weight_decay=0.0, seed=1)
    ),
}
