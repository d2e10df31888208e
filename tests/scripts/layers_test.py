"""Shows that the include-direction check accepts a sound tree and finds each kind of fault."""

import tempfile
import unittest
from pathlib import Path

from layers import find_faults

SOUND = {
    "ndfuse.hpp": "#include <ndfuse/array/array.hpp>",
    "core/error.hpp": "#include <string>\n// #include <ndfuse/ndfuse.hpp>",
    "cpu/batch.hpp": '#include <xsimd/xsimd.hpp>\n#include "ndfuse/core/error.hpp"',
    "cpu/loop.hpp": '#include "batch.hpp"',
    "cuda/launch.hpp": '#include "../core/error.hpp"',
    "array/array.hpp": "#include <ndfuse/cpu/loop.hpp>\n#include <ndfuse/cuda/launch.hpp>",
}


def faults_with(changes: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (SOUND | changes).items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return find_faults(Path(folder))


class LayersTest(unittest.TestCase):
    def test_sound_tree(self) -> None:
        self.assertEqual(faults_with({}), [])

    def test_upward_include_in_any_spelling(self) -> None:
        for spelling in ("<ndfuse/cpu/loop.hpp>", '"ndfuse/cpu/loop.hpp"', '"../cpu/loop.hpp"'):
            with self.subTest(spelling):
                self.assertEqual(
                    faults_with({"core/error.hpp": f"#  include {spelling}"}),
                    ["core/error.hpp: core/ may not include cpu/loop.hpp"],
                )

    def test_back_ends_including_each_other(self) -> None:
        faults = faults_with(
            {
                "cpu/loop.hpp": "#include <ndfuse/cuda/launch.hpp>",
                "cuda/launch.hpp": "#include <ndfuse/cpu/loop.hpp>",
            }
        )
        self.assertEqual(len(faults), 2)

    def test_folder_including_a_public_header(self) -> None:
        self.assertEqual(
            faults_with({"io/npy.hpp": "#include <ndfuse/ndfuse.hpp>"}),
            ["io/npy.hpp: io/ may not include ndfuse.hpp"],
        )

    def test_unknown_folder(self) -> None:
        self.assertEqual(
            faults_with({"misc/helper.hpp": ""}), ["misc/helper.hpp: the folder misc/ has no level"]
        )

    def test_second_user_of_xsimd(self) -> None:
        self.assertEqual(
            faults_with({"cpu/loop.hpp": "#include <xsimd/xsimd.hpp>"}),
            ["exactly one header must include xsimd, not ['cpu/batch.hpp', 'cpu/loop.hpp']"],
        )


if __name__ == "__main__":
    unittest.main()
