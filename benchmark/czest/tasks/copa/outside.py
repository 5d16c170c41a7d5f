"""`czest score` for COPA."""

import math
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version

from czest.base.notes import note
from czest.base.types import Row
from czest.data.copa import choices
from czest.data.dataset import Data
from czest.data.files import Record
from czest.data.predictions import ORDER, PREDICTION, REPLY, RESPONSES, Outputs, check_log, read_outputs
from czest.runs.signature import make_signature
from czest.tasks.options import ScoreOptions
from czest.tasks.replies import OUTPUTS, in_run, raw_replies, reader_fields
from czest.tasks.task import Scored
from czest_io.reading import check_unique
from morph_squad import InputError
from morph_squad.errors import some_of

from .accuracy import PREDICTIONS, Picks, best_choice, prediction_row, score_picks

# The harness's accuracies that stand for each normalisation: our task's, then that of its own tasks.
_LOGGED = {"token": ("acc_token",), "char": ("acc_char", "acc_norm"), "pmi": ("acc_pmi", "acc_mutual_info")}


def score(options: ScoreOptions, data: Data) -> Scored:
    source = in_run(options.predictions, OUTPUTS if options.replies else PREDICTIONS)
    given = read_outputs(source, REPLY if options.replies else (*PREDICTION[::-1], "label"), "idx")
    if given.is_log:
        check_log(given, data)
    items, method = {item["idx"]: item for item in data.rows}, dict[str, object](scorer="outside", lang=data.lang)
    keys = [record.integer("id", -1) for record in given.records]
    orders = [record.integer("order", 0) for record in given.records]
    _check_ids(given.origin, keys, orders, items)
    logged = given.records[0].values.get(RESPONSES)
    if has_likelihoods := isinstance(logged, list) and len(logged) > 1:
        method["norm"] = norm = options.norm or ("token" if "acc_token" in given.records[0].values else "sum")
    else:
        options.refuse("these predictions are no log of likelihoods", "norm")
    files, counts = dict[str, object](), {}
    if options.replies or (given.is_log and not has_likelihoods):
        from .generative import read_replies

        files[OUTPUTS] = outputs = [
            {**row, "id": f"{key}:{order}", "idx": key, "order": order}
            for row, key, order in zip(raw_replies(given), keys, orders, strict=True)
            if key in items
        ]
        picks, counts["unreadable"] = read_replies(outputs, items)
        method |= reader_fields()
        missing = items.keys() - keys
    else:
        read = partial(_logged_picks, norm=norm) if has_likelihoods else partial(_given_picks, column=_column(given))
        by_key = {
            key: read(record, items[key]) for key, record in zip(keys, given.records, strict=True) if key in items
        }
        picks = [by_key.get(key, [None]) for key in items]
        missing = {key for key, each in zip(items, picks, strict=True) if each == [None]}
    if missing:
        note(f"{len(missing):,} of {len(items):,} items have no prediction and score 0: {_some(sorted(missing))}.")
    scores = score_picks(picks, data.rows) | {"missing": len(missing), **counts}
    scores["signature"] = make_signature({**method, "czest": version("czest")})
    files[PREDICTIONS] = list(map(prediction_row, data.rows, picks))
    return Scored(scores, method | options.settings("limit"), files, {})


def _check_ids(origin: str, keys: list[int], orders: list[int], items: dict[int, Row]) -> None:
    pairs = list(zip(keys, orders, strict=True))
    check_unique((f"{key}:{order}" if order else key for key, order in pairs), origin)
    if wrong := [order for key, order in pairs if key in items and order not in range(len(choices(items[key])))]:
        raise InputError(f"{origin}: `order` is {wrong[0]}. Write 0 for the choices as given, and 1 for swapped ones.")
    if items.keys().isdisjoint(keys):
        raise InputError(f"No prediction has an item's `idx`: {origin} has {_some(keys)}; the data has {_some(items)}.")
    if extra := sorted(set(keys) - items.keys()):
        note(f"{len(extra):,} predictions have no item and are ignored: {_some(extra)}.")


def _some(keys: Iterable[int]) -> str:
    return some_of(list(map(str, keys)))


def _column(given: Outputs) -> str:
    """Beside other columns, such as `pred`, `label` may be the gold one."""
    columns = {name for record in given.records for name in record.values}
    if named := [name for name in PREDICTION if name in columns]:
        return named[0]
    if "premise" in columns:
        raise InputError(f"{given.origin} has `premise` but no `prediction`, so it looks like gold data. {ORDER}")
    if others := sorted(columns - {"id", "idx", "label"}):
        raise InputError(f"{given.origin} has `label` and `{others[0]:.40}`. Name the model's choice `prediction`.")
    return "label"


def _given_picks(record: Record, item: Row, column: str) -> Picks:
    if record.integer("order", 0):
        raise record.error("`order` goes with --replies; a prediction is 0 for choice1 in any order")
    given, picks = record.values.get("by_order") or [record.first(column)], Picks()
    for value in given if isinstance(given, list) else [given]:
        cure = "write 0 for choice1 and 1 for choice2, or pass --replies"
        picks.append(pick := None if value in (None, "") else record.as_integer(value, "prediction", 0, cure))
        if pick not in (None, *range(len(choices(item)))):
            raise record.error(f"the prediction is {pick}, but choices count from 0. If yours are 1/2, subtract 1")
    return picks


def _logged_picks(record: Record, item: Row, norm: str) -> Picks:
    """A log has the sums of log-likelihoods. Of another normalisation, it has only whether the choice was right."""
    try:
        sums = [float(record.values[RESPONSES][place][0]) for place in range(len(choices(item)))]
    except (LookupError, TypeError, ValueError):
        raise record.error(f"`{RESPONSES}` has no log-likelihood for each choice") from None
    if not all(map(math.isfinite, sums)):
        raise record.error("a log-likelihood is not a finite number")
    if norm == "sum":
        return [best_choice(sums)]
    is_right, label = record.first(*_LOGGED[norm]), record.values["doc"].get("label")
    if is_right not in (0, 1) or label not in range(len(sums)):
        raise record.error(f"there is no `{_LOGGED[norm][0]}`; pass --norm sum")
    sums[int(label)] = math.inf if is_right else -math.inf
    return [best_choice(sums)]
