"""Training only the embedding rows that the data uses.

AdamW moves a row that never gets a gradient by weight decay alone, so all such rows share one factor. COPA's
training set touches 1% of XLM-R's rows, which are two thirds of its weights.
"""

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class TouchedRows(nn.Module):
    """Stands in for a model's word embeddings while it trains, and still serves every token."""

    rows: Tensor
    slots: Tensor
    decay: Tensor

    def __init__(self, table: nn.Embedding, token_ids: npt.NDArray[np.integer]) -> None:
        super().__init__()
        self._table = (table,)  # in a tuple, so that it is neither trained nor saved
        rows = torch.as_tensor(np.setdiff1d(token_ids, [-1 if table.padding_idx is None else table.padding_idx]))
        rows = rows.long().to(table.weight.device)
        slots = torch.full((table.num_embeddings,), -1, device=rows.device)
        slots[rows] = torch.arange(len(rows), device=rows.device)
        self.weight = nn.Parameter(table.weight.detach()[rows])
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("slots", slots, persistent=False)
        self.register_buffer("decay", torch.ones((), dtype=torch.float32, device=rows.device))

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        untouched = self._table[0].weight.detach()[ids] * self.decay
        return torch.where(slots[..., None] >= 0, nn.functional.embedding(slots.clamp(min=0), self.weight), untouched)

    def merged(self) -> nn.Embedding:
        """The model's own module, with the weights that training all rows would have given."""
        table = self._table[0]
        table.weight.data = (table.weight.detach() * self.decay).index_copy_(0, self.rows, self.weight.detach())
        return table


def has_plain_embeddings(model: PreTrainedModel) -> bool:
    """Whether `TouchedRows` can replace them. Nothing else may read the table: a tied output layer trains all rows."""
    table = model.get_input_embeddings()
    users = sum(parameter is table.weight for _, parameter in model.named_parameters(remove_duplicate=False))
    return type(table) is nn.Embedding and table.max_norm is None and users == 1
