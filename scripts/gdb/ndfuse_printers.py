"""gdb's pretty-printers for ndfuse. In gdb or in ~/.gdbinit: source ndfuse_printers.py

They only read memory, so they work on a core file and with any optimisation.
"""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import gdb

MAX_RANK = 12
EDGE_ITEMS = 3
# The name of each DType, and its format for `struct`.
FORMATS = {
    "bool_": "?",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float16": "e",
    "bfloat16": "H",
    "float32": "f",
    "float64": "d",
    "complex64": "ff",
    "complex128": "dd",
}


def plain_type(value: gdb.Value) -> gdb.Type:
    return value.type.strip_typedefs().unqualified()


def integers_of(dim: gdb.Value) -> list[int]:
    """The values of a Dim or a DDim. One that is not yet constructed may have any rank."""
    static = re.search(r"Dim<(\d+)>", str(plain_type(dim)))
    rank = int(static[1]) if static else min(max(int(dim["rank_"]), 0), MAX_RANK)
    return [int(dim["values_"][axis]) for axis in range(rank)]


def format_dim(values: list[int]) -> str:
    return "(" + ", ".join(map(str, values)) + ")"


def format_number(dtype: str, raw: bytes) -> str:
    parts = struct.unpack(FORMATS[dtype], raw)
    if dtype == "bfloat16":
        parts = struct.unpack("f", struct.pack("I", parts[0] << 16))
    if "float" not in dtype and "complex" not in dtype:
        return str(parts[0]).lower()
    digits = {"float16": 4, "bfloat16": 3, "float32": 7, "complex64": 7}.get(dtype, 15)
    number = complex(*parts) if len(parts) == 2 else parts[0]
    return f"{number:.{digits}g}"


def format_element(value: gdb.Value) -> str:
    """A byte is a number, and not a character."""
    kind = plain_type(value)
    if kind.code == gdb.TYPE_CODE_ARRAY:
        count = kind.range()[1] + 1
        return "[" + ", ".join(format_element(value[index]) for index in range(count)) + "]"
    return str(int(value) if kind.code == gdb.TYPE_CODE_INT else value)


def readable_type(element: gdb.Type) -> gdb.Type:
    """A Vec or a Mat as a C array, since a program may have debug information only for its name."""
    name = element.strip_typedefs().tag or ""
    compound = re.fullmatch(r"ndfuse\w*::(?:Vec|Mat)<(.+?)((?:, \d+)+)>", name)
    if compound is None:
        return element
    kind = gdb.lookup_type(compound[1])
    for extent in reversed(compound[2].split(",")[1:]):
        kind = kind.array(int(extent) - 1)
    return kind


@dataclass
class Elements:
    """Elements in the debugged program: of a C++ type, or of the dtype with this name."""

    address: int
    kind: gdb.Type | str
    shape: list[int]
    strides: list[int]

    def read(self, offset: int) -> str:
        if isinstance(self.kind, str):
            size = struct.calcsize(FORMATS[self.kind])
            raw = gdb.selected_inferior().read_memory(self.address + offset * size, size)
            return format_number(self.kind, bytes(raw))
        pointer = gdb.Value(self.address).cast(self.kind.pointer())
        return format_element((pointer + offset).dereference())

    def format(self) -> str:
        """Past `print elements`, long axes show only their ends, and then the text stops."""
        limit = gdb.parameter("print elements") or float("inf")
        size = 1
        for extent in self.shape:
            size *= extent
        if size == 0 or (self.address == 0 and not self.shape):
            return "[]"
        shown = 0

        def block(axis: int, offset: int) -> str:
            nonlocal shown
            if axis == len(self.shape):
                shown += 1
                return self.read(offset)
            items = []
            for index in positions(self.shape[axis], elide=size > limit):
                if shown >= limit:
                    items.append("...")
                    break
                at = offset + (index or 0) * self.strides[axis]
                items.append("..." if index is None else block(axis + 1, at))
            return "[" + ", ".join(items) + "]"

        try:
            return block(0, 0)
        except gdb.error:
            return f"<unreadable at {self.address:#x}>"


def positions(extent: int, elide: bool) -> Iterator[int | None]:
    """The indices to show along an axis, with None for those that are left out."""
    if elide and extent > 2 * EDGE_ITEMS:
        yield from (*range(EDGE_ITEMS), None, *range(extent - EDGE_ITEMS, extent))
    else:
        yield from range(extent)


def layout_of(handle: gdb.Value) -> tuple[int, list[int], list[int]]:
    """The address, shape and strides. At a run-time rank they lie in a description."""
    if "DDim" not in str(plain_type(handle)):
        return int(handle["data_"]), integers_of(handle["shape_"]), integers_of(handle["strides_"])
    description = handle["description_"]["counted_"]
    if int(description) == 0:
        return 0, [0], [0]
    shape, strides = integers_of(description["shape"]), integers_of(description["strides"])
    return int(description["data"]), shape, strides


def format_array(value: gdb.Value, title: str, kind: gdb.Type | str, cuda: gdb.Value | None) -> str:
    try:
        address, shape, strides = layout_of(value["handle_"])
    except gdb.MemoryError:
        return f"{title} that is unreadable"
    text = f"{title} of shape {format_dim(shape)}, strides {format_dim(strides)}"
    if cuda is not None:
        return f"{text}, on device {int(cuda['device'])} at {address:#x}"
    if len(shape) != len(strides):
        return text
    return f"{text} = {Elements(address, kind, shape, strides).format()}"


def format_ndarray(value: gdb.Value) -> str:
    element = readable_type(plain_type(value).template_argument(0))
    place = value["place_"]
    on_device = str(plain_type(place)).endswith("::Cuda")
    name = str(plain_type(value).template_argument(0))
    for fraction, half in (("10", "float16"), ("7", "bfloat16")):
        name = re.sub(rf"ndfuse\w*::detail::sealed::ShortFloat<{fraction}>", half, name)
    return format_array(value, f"NDArray<{name}>", element, place if on_device else None)


def format_darray(value: gdb.Value) -> str:
    dtype = str(value["dtype_"]).rpartition(":")[2]
    if dtype not in FORMATS:
        return "DArray of no dtype"
    place = value["place_"]
    cuda = place["cuda_"] if place["is_cuda_"] else None
    return format_array(value, f"DArray<{dtype.rstrip('_')}>", dtype, cuda)


def format_half(value: gdb.Value, dtype: str) -> str:
    return format_number(dtype, struct.pack("H", int(value["bits_"])))


FORMATTERS: dict[str, Callable[[gdb.Value], str]] = {
    "Dim<|DDim$": lambda value: format_dim(integers_of(value)),
    "NDArray<": format_ndarray,
    "DArray$": format_darray,
    "Vec<": lambda value: format_element(value["components_"]),
    "Mat<": lambda value: format_element(value["rows_"]),
    "detail::sealed::ShortFloat<10>": lambda value: format_half(value, "float16"),
    "detail::sealed::ShortFloat<7>": lambda value: format_half(value, "bfloat16"),
    "detail::sealed::Lazy<": lambda value: (
        f"lazy expression of shape {format_dim(integers_of(value['shape_']))}"
    ),
}


@dataclass
class Printer:
    formatter: Callable[[gdb.Value], str]
    value: gdb.Value

    def to_string(self) -> str:
        return self.formatter(self.value)


def find_printer(value: gdb.Value) -> Printer | None:
    if plain_type(value).code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    for pattern, formatter in FORMATTERS.items():
        if re.match(f"ndfuse(?:_without_exceptions)?::(?:{pattern})", plain_type(value).tag or ""):
            return Printer(formatter, value)
    return None


gdb.pretty_printers.append(find_printer)
