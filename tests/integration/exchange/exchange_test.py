"""NumPy or safetensors writes a file, ndfuse saves a view of it, and they read that back."""

import csv
import io
import itertools
import os
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

DTYPES = ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16")
SHAPES = ((), (0, 3), (7,), (3, 1, 5))
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[..., ::-2] if x.ndim else x,
    "broadcast": lambda x: np.broadcast_to(x, (3, *x.shape)),
}


def random_bits(dtype, shape):
    """Any pattern at all, so NaNs with payloads and subnormals too."""
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    top = 2 if dtype == "?" else 256
    return np.random.default_rng(count).integers(0, top, count, np.uint8).view(dtype).reshape(shape)


def every_array(dtypes):
    return {f"größe/{d} {s}": random_bits(d, s) for d, s in itertools.product(dtypes, SHAPES)}


class Exchange(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix="数")))

    def convert(self, source, suffix, *options):
        target = self.folder / f"out{suffix}"
        subprocess.run([os.environ["NDFUSE_CONVERT"], source, target, *options], check=True)
        return target

    def check(self, actual, expected):
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))
        self.assertTrue(actual.tobytes() == expected.tobytes())

    def check_all(self, actual, expected, view):
        self.assertEqual(set(actual), set(expected))
        for name, array in expected.items():
            with self.subTest(name=name, view=view):
                self.check(actual[name], VIEWS[view](array))

    def test_npy(self):
        source = self.folder / "in.npy"
        versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
        for (name, x), view in itertools.product(every_array(DTYPES).items(), VIEWS):
            swapped = x.byteswap().view(x.dtype.newbyteorder())
            for stored, how in ((x, "mapped"), (swapped.copy(order="F"), "read")):
                with self.subTest(name=name, view=view, how=how):
                    with source.open("wb") as file:
                        np.lib.format.write_array(file, stored, next(versions))
                    self.check(np.load(self.convert(source, ".npy", view, how)), VIEWS[view](x))

    def test_npz(self):
        source = self.folder / "in.npz"
        arrays = every_array(DTYPES) | {"large": random_bits("f4", (1500, 1501)).T}
        savers = itertools.cycle([(np.savez, "compress"), (np.savez_compressed, "store")])
        for view, (save, how) in zip(VIEWS, savers, strict=False):
            save(source, **arrays)
            with np.load(self.convert(source, ".npz", view, how)) as loaded:
                self.check_all(loaded, arrays, view)

    def test_npz_with_more_members_than_plain_zip_counts(self):
        source = self.folder / "in.npz"
        np.savez(source, *np.arange(66000))
        with np.load(self.convert(source, ".npz", "whole")) as loaded:
            self.assertEqual((len(loaded), loaded["arr_65999"]), (66000, 65999))

    def test_npz_written_to_a_pipe(self):
        """Its sizes follow each member, and are not in the member's header."""

        class Pipe(io.BytesIO):
            def seek(self, *_):
                raise OSError

        pipe = Pipe()
        x = random_bits("f8", (4, 5))
        with zipfile.ZipFile(pipe, "w") as archive, archive.open("x.npy", "w") as member:
            np.save(member, x)
        source = self.folder / "in.npz"
        source.write_bytes(pipe.getvalue())
        self.check(np.load(self.convert(source, ".npy", "whole")), x)

    def test_safetensors(self):
        source = self.folder / "in.safetensors"
        arrays = every_array(DTYPES[:-1]) | {"large": random_bits("f4", (1500, 1501))}
        metadata = {"ключ": 'a "b"\n\\ 😀', "": ""}
        safetensors.numpy.save_file(arrays, source, metadata)
        for view in VIEWS:
            target = self.convert(source, ".safetensors", view)
            self.check_all(safetensors.numpy.load_file(target), arrays, view)
            with safetensors.safe_open(target, "np") as file:
                self.assertEqual(file.metadata(), metadata)

    def test_bfloat16_from_and_to_pytorch(self):
        source = self.folder / "in.safetensors"
        x = torch.linspace(-3, 3, 35).reshape(5, 7).bfloat16()
        safetensors.torch.save_file({"x": x}, source)
        y = safetensors.torch.load_file(self.convert(source, ".safetensors", "transposed"))["x"]
        self.assertEqual(y.dtype, torch.bfloat16)
        self.assertTrue(torch.equal(y, x.T))

    def test_numpy_reads_csv(self):
        source = self.folder / "in.npy"
        for dtype, view in itertools.product(DTYPES, ("whole", "transposed", "stepped")):
            with self.subTest(dtype=dtype, view=view):
                x = random_bits(dtype, (40, 51))
                np.save(source, x)
                loaded = np.loadtxt(self.convert(source, ".csv", view), dtype, delimiter=",")
                np.testing.assert_array_equal(loaded, VIEWS[view](x))

    def test_csv_from_numpy_and_python(self):
        source = self.folder / "in.csv"
        x = random_bits("f8", (3000, 3))
        np.savetxt(source, x, delimiter=",", header="a,b,c", comments="")
        np.testing.assert_array_equal(np.load(self.convert(source, ".npy", "whole")), x)

        names = ["größe", 'a, "b"', "two\nlines"]
        with source.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([names, *x.tolist()])
        with self.convert(source, ".csv", "whole").open(newline="", encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file)
        self.assertEqual(header, names)
        np.testing.assert_array_equal(np.array(rows, float), x)
