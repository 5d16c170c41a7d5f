"""Datasets that `load_dataset` reads: repositories on the Hub, and folders that czest did not export."""

from morph_squad import InputError
from morph_squad.errors import DownloadError

from .files import Columns, Record, as_records


def read_hub(repo: str, config: str | None, split: str, columns: Columns) -> list[Record]:
    """One split's records."""
    import datasets

    try:
        rows = datasets.load_dataset(repo, config, split=split)
    except OSError as error:
        raise DownloadError(
            f"Could not load {repo}, which is neither a local file nor a dataset that the Hub would send ({error}). "
            "To use a local copy, pass its path."
        ) from error
    except (ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        raise InputError(f"Could not load {repo}: {error}") from error
    return as_records(rows.to_list(), repo, columns)
