"""What a workload is: a formula, and the shapes and types of its operands."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

# torch.compile hands these families to the same kernels as eager PyTorch, or only adds host time.
EAGER_FAMILIES = ("algorithms", "products", "small")


@dataclass(frozen=True)
class Operand:
    """Standard normal numbers, or integers from 0 up to but not including `limit`."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    limit: int = 0

    def draw(self) -> Tensor:
        if self.dtype.is_floating_point:
            return torch.randn(self.shape, dtype=self.dtype, device="cuda")
        return torch.randint(self.limit, self.shape, dtype=self.dtype, device="cuda")


@dataclass(frozen=True)
class Floats:
    """Makes operands of one floating type: `f32(2, 3)`."""

    dtype: torch.dtype
    label: str

    def __call__(self, *shape: int) -> Operand:
        return Operand(self.dtype, shape)

    def rows_of(self, length: int) -> Operand:
        """As many rows as fit in 2^26 elements, which is more than a GPU's cache holds."""
        return self(2**26 // length, length)


f16 = Floats(torch.float16, "f16")
bf16 = Floats(torch.bfloat16, "bf16")
f32 = Floats(torch.float32, "f32")
f64 = Floats(torch.float64, "f64")

# A name, PyTorch's function and its operands. ndfuse's formula has the function's name.
Entry = tuple[str, Callable[..., Tensor], list[Operand]]


@dataclass(frozen=True)
class Workload:
    suite: str
    family: str
    name: str
    peer: Callable[..., Tensor]
    operands: list[Operand]

    @property
    def title(self) -> str:
        return f"{self.suite}/{self.family}/{self.name}"

    @property
    def has_compiled_peer(self) -> bool:
        return self.family not in EAGER_FAMILIES

    @property
    def is_launch_bound(self) -> bool:
        return self.family == "small"

    def draw_operands(self) -> list[Tensor]:
        """The same numbers on every run, whichever workloads came before."""
        torch.manual_seed(0)
        return [operand.draw() for operand in self.operands]
