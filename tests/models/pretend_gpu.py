"""Two pretend GPUs. Their tensors keep their numbers on the CPU, but refuse to meet those of another device.

Importing this changes PyTorch for good, so it belongs in a process of its own.
"""

import os
from collections import Counter
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as trees
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME, HOST, aten = "pretend", torch.device("cpu"), torch.ops.aten
FREE = [2**40, 2**40]  # the bytes that each GPU reports
OPERATIONS = Counter()  # by GPU

os.environ["HF_DEACTIVATE_ASYNC_LOAD"] = "1"  # the modes below hold for one thread
_setup_privateuseone_for_python_backend(NAME)
# Autocast changes nothing there.
_FALLBACKS = torch.library.Library("_", "IMPL")
_FALLBACKS.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
# Random numbers are the CPU's too.
vars(torch.pretend).update(
    get_amp_supported_dtype=lambda: [torch.bfloat16, torch.float16],
    get_rng_state=lambda device: torch.get_rng_state(),
    set_rng_state=lambda state, device: torch.set_rng_state(state),
)
vars(torch.accelerator).update(
    current_accelerator=lambda check_available=False: torch.device(NAME),
    device_count=lambda: len(FREE),
    get_memory_info=lambda device: (FREE[device.index or 0],) * 2,
    memory_reserved=lambda device: 0,
    memory_allocated=lambda device: 0,
    empty_cache=lambda: None,
)


class MixedDevicesError(Exception):
    pass


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, numbers, device):
        layout = {"strides": numbers.stride(), "storage_offset": numbers.storage_offset(), "dtype": numbers.dtype}
        tensor = cls._make_wrapper_subclass(cls, numbers.shape, device=device, **layout)
        tensor.numbers = numbers
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return compute(operation, args, kwargs or {})

    def __reduce_ex__(self, protocol):
        return self.numbers.__reduce_ex__(protocol)

    def tolist(self):
        return self.numbers.tolist()

    def untyped_storage(self):
        return self.numbers.untyped_storage()

    def data_ptr(self):
        return self.numbers.data_ptr()

    def _set_data(self, other):
        self.numbers = other.numbers

    data = property(torch.Tensor.detach, _set_data)


def gpu_named(device):
    device = torch.device(NAME, device) if isinstance(device, int) else torch.device(device or HOST)
    return torch.device(NAME, device.index or 0) if device.type == NAME else None


def place_of(operation, args, kwargs):
    """CUDA's rules: a copy may cross devices, and a scalar or an index may stay on the host."""
    if kwargs.get("device") is not None:
        return gpu_named(kwargs["device"])
    if operation is aten.copy_.default:
        return gpu_named(args[0].device)
    tensors = [each for each in trees.tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
    indices = args[1] if operation.overloadpacket in (aten.index, aten.index_put, aten.index_put_) else ()
    bound = [each for each in tensors if isinstance(each, OnGpu) or (each.dim() and id(each) not in map(id, indices))]
    if len(devices := {each.device for each in bound}) > 1 and any(isinstance(each, OnGpu) for each in bound):
        raise MixedDevicesError(f"{operation} got tensors on {devices}")
    return gpu_named(next(iter(devices), None))


def compute(operation, args, kwargs):
    gpu = place_of(operation, args, kwargs)
    plain, options = trees.tree_map_only(OnGpu, lambda tensor: tensor.numbers, (args, kwargs))
    if gpu and "device" in options:
        options["device"] = HOST
    result = operation(*plain, **options)
    if not gpu:
        return result
    OPERATIONS[gpu.index] += 1
    result = trees.tree_map_only(torch.Tensor, lambda numbers: OnGpu(numbers, gpu), result)
    assert getattr(result, "dtype", None) != torch.float64, "a Mac's GPU has no float64"
    if operation._schema.is_mutable and result is not None:
        return return_and_correct_aliasing(operation, args, kwargs, result)
    return result


class Factories(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return compute(operation, args, kwargs or {})


class FromPython(TorchFunctionMode):
    """PyTorch makes tensors of lists and numbers below the dispatcher, so these are made on the host first."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor) and (gpu := gpu_named(kwargs.get("device"))):
            return function(*args, **{**kwargs, "device": HOST}).to(gpu)
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and isinstance(args[0], OnGpu):
            tensor, index, *values = args
            parts = index if isinstance(index, tuple) else (index,)
            index = tuple(torch.tensor(part) if isinstance(part, list) else part for part in parts)
            values = [each if torch.is_tensor(each) else tensor.new_full((), each) for each in values]
            return function(tensor, index, *values)
        return function(*args, **kwargs)


@contextmanager
def plugged_in():
    generator = torch.Generator

    class HostGenerator(generator):
        def __new__(cls, device="cpu"):
            return generator()

    torch.Generator = HostGenerator
    torch.__future__.set_overwrite_module_params_on_conversion(False)
    torch.__future__.set_swap_module_params_on_conversion(True)
    with Factories(), FromPython(), torch.autograd.set_multithreading_enabled(False):
        yield
