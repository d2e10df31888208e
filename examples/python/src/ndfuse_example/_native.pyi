from typing import Protocol, TypeVar

class _Array(Protocol):
    def __dlpack__(self) -> object: ...

_X = TypeVar("_X", bound=_Array)

instruction_set: str

def add_one(x: _Array) -> None: ...
def layer_norm(
    x: _X, weight: _Array, bias: _Array, *, residual: _Array | None = None, eps: float = 1e-5
) -> _X: ...
