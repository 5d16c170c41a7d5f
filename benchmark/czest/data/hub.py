"""Datasets that `load_dataset` reads: repositories on the Hub, and folders that czest did not export."""

import pickle
import tempfile
from pathlib import Path

from czest.base.offline import must_use_cache, offline_if
from czest.base.storage import user_path
from czest_io.reading import mark_read
from morph_squad import InputError
from morph_squad.errors import DownloadError

from .files import Columns, Record
from .objects import table_records

_CARD = "README.md"


def read_hub(repo: str, config: str | None, split: str, columns: Columns, revision: str | None = None) -> list[Record]:
    """One split's records."""
    import datasets
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    folder = user_path(repo)
    is_local = folder.is_dir()
    try:
        if not is_local:
            return table_records(_from_hub(repo, config, split, revision), repo, columns)
        # The shared cache would serve old rows for a rewritten file, and a bare `json` or `csv` is no folder to it.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
            rows = _rows(str(mark_read(folder).absolute()), config, split=split, cache_dir=cache)
            return table_records(rows, repo, columns)
    except (InputError, DownloadError):
        raise
    except pickle.UnpicklingError as error:
        raise InputError(f"{repo} holds a pickle with more than tensors, which could run code.") from error
    except (OSError, ValueError, RuntimeError, httpx.HTTPError, datasets.exceptions.DatasetsError) as error:
        if not is_local and isinstance(error, OSError | httpx.HTTPError):
            raise _not_sent(repo, str(error)) from error
        raise InputError(f"Could not load {repo}: {error}") from error


def hub_file(repo: str, name: str) -> Path | None:
    """A file of a Hub dataset, or None if it has none or, offline, if the file is not cached."""
    from huggingface_hub import errors, hf_hub_download
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        with offline_if(must_use_cache(repo, "dataset")):
            return Path(hf_hub_download(repo, name, repo_type="dataset"))
    except errors.EntryNotFoundError:
        return None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        raise _not_sent(repo, f"status {status}; a private or gated one needs `hf auth login`") from error
    except httpx.TransportError as error:
        raise _not_sent(repo, str(error)) from error


def _from_hub(repo: str, config: str | None, split: str, revision: str | None) -> object:
    import datasets

    with offline_if(is_offline := must_use_cache(repo, "dataset")):
        before = datasets.config.HF_HUB_OFFLINE
        datasets.config.HF_HUB_OFFLINE = before or is_offline
        try:
            if revision:
                return _rows(repo, config, split=split, revision=revision)
            return _rows(repo, config or _default_config(repo), split=split)
        finally:
            datasets.config.HF_HUB_OFFLINE = before


def _rows(path: str, config: str | None, **options: str) -> object:
    import datasets

    rows = datasets.load_dataset(path, config, **options)
    if rows.builder_name == "csv":
        # pandas has read NA as no answer, and 007 as 7.
        rows = datasets.load_dataset(
            path, config, converters=dict.fromkeys(rows.column_names, str), na_filter=False, **options
        )
    return rows


def _default_config(repo: str) -> str | None:
    """When a request fails, `datasets` takes whichever config it has cached for the default, unless it is named."""
    from datasets.utils.metadata import MetadataConfigs
    from huggingface_hub import DatasetCard, try_to_load_from_cache

    card = try_to_load_from_cache(repo, _CARD, repo_type="dataset") and hub_file(repo, _CARD)
    configs = MetadataConfigs.from_dataset_card_data(DatasetCard.load(card).data) if card else None
    if not configs:
        return None
    if default := configs.get_default_config_name():
        return str(default)
    raise InputError(f"{repo} has no default config. Write {repo}:CONFIG, with one of {', '.join(configs)}.")


def _not_sent(repo: str, cause: str) -> DownloadError:
    return DownloadError(
        f"Could not load {repo}, which is neither a local file nor a dataset that the Hub would send ({cause}). "
        "To use a local copy, pass its path."
    )
