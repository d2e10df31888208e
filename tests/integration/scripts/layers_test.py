"""Shows that the include-direction check accepts a sound tree and finds each kind of fault."""

import tempfile
import unittest
from pathlib import Path

from layers import find_faults

SOUND = {
    "ndfuse.hpp": "#include <ndfuse/array/array.hpp>",
    "core/error.hpp": "#include <string>\n// #include <ndfuse/ndfuse.hpp>",
    "backend/cpu/batch.hpp": '#include <xsimd/xsimd.hpp>\n#include "ndfuse/core/error.hpp"',
    "backend/cpu/loop.hpp": '#include "batch.hpp"',
    "backend/cuda/launch.hpp": '#include "../../core/error.hpp"',
    "array/array.hpp": (
        "#include <ndfuse/backend/cpu/loop.hpp>\n#include <ndfuse/backend/cuda/launch.hpp>"
    ),
}


def faults_with(changes: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (SOUND | changes).items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return find_faults(Path(folder))


class LayersTest(unittest.TestCase):
    def test_sound_tree(self) -> None:
        self.assertEqual(faults_with({}), [])

    def test_upward_include_in_any_spelling(self) -> None:
        for spelling in (
            "<ndfuse/backend/cpu/loop.hpp>",
            '"ndfuse/backend/cpu/loop.hpp"',
            '"../backend/cpu/loop.hpp"',
        ):
            with self.subTest(spelling):
                self.assertEqual(
                    faults_with({"core/error.hpp": f"#  include {spelling}"}),
                    ["core/error.hpp: core/ may not include backend/cpu/loop.hpp"],
                )

    def test_back_ends_including_each_other(self) -> None:
        faults = faults_with(
            {
                "backend/cpu/loop.hpp": "#include <ndfuse/backend/cuda/launch.hpp>",
                "backend/cuda/launch.hpp": "#include <ndfuse/backend/cpu/loop.hpp>",
            }
        )
        self.assertEqual(len(faults), 2)

    def test_folder_including_a_public_header(self) -> None:
        self.assertEqual(
            faults_with({"io/npy/npy.hpp": "#include <ndfuse/ndfuse.hpp>"}),
            ["io/npy/npy.hpp: io/npy/ may not include ndfuse.hpp"],
        )

    def test_subfolders_have_an_order(self) -> None:
        faults = faults_with(
            {
                "ops/index/take.hpp": "#include <ndfuse/ops/sort/sort.hpp>",
                "ops/sort/sort.hpp": "#include <ndfuse/ops/index/take.hpp>",
            }
        )
        self.assertEqual(
            faults, ["ops/index/take.hpp: ops/index/ may not include ops/sort/sort.hpp"]
        )

    def test_crowded_folder(self) -> None:
        faults = faults_with({f"shape/{number}.hpp": "" for number in range(21)})
        self.assertEqual(faults, ["shape/ has 21 headers, and 20 is the most"])

    def test_unknown_folder(self) -> None:
        self.assertEqual(
            faults_with({"misc/helper.hpp": ""}), ["misc/helper.hpp: the folder misc/ has no level"]
        )

    def test_bare_throw_or_catch(self) -> None:
        advice = "shape/dim.hpp: use the functions of core/exceptions.hpp in place of "
        code = """f('"', "//"); try { throw 1; } catch (...) { g("x"); }"""
        self.assertEqual(
            faults_with({"shape/dim.hpp": code, "core/exceptions.hpp": code}),
            [advice + "catch", advice + "throw", advice + "try"],
        )
        prose = 'try_open("try again"); // may throw\n/* catch\n */'
        self.assertEqual(faults_with({"shape/dim.hpp": prose}), [])

    def test_second_user_of_xsimd(self) -> None:
        self.assertEqual(
            faults_with({"backend/cpu/loop.hpp": "#include <xsimd/xsimd.hpp>"}),
            [
                "exactly one header must include xsimd, "
                "not ['backend/cpu/batch.hpp', 'backend/cpu/loop.hpp']"
            ],
        )


if __name__ == "__main__":
    unittest.main()
