"""The table of back ends. A new one is a subclass of `Backend` in a file of its own, and a row here."""

from collections.abc import Callable
from pkgutil import resolve_name

from czest.base.gc import gc_paused
from czest.options.server import ServerOptions
from czest.options.shared import ModelOptions

from .backend import Backend

# Each class, which takes the options, and whether they ask for it. The first that they ask for is imported.
BACKENDS: dict[str, Callable[[ModelOptions], bool]] = {
    "czest.models.server_backend:ServerBackend": lambda options: getattr(options, "server", None) is not None,
    "czest.models.transformers_backend:TransformersBackend": lambda options: True,
}


def open_backend(options: ModelOptions) -> Backend:
    if isinstance(options, ServerOptions) and options.server is None:
        options.refuse("there is no --server", ServerOptions)
    name = next(name for name, is_asked_for in BACKENDS.items() if is_asked_for(options))
    with gc_paused():
        backend_class: Callable[[ModelOptions], Backend] = resolve_name(name)
    return backend_class(options)
