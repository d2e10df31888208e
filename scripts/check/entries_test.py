"""Shows that the check of the reference's entries can fail, and in each of its ways."""

import unittest

from entries import entries_of, gaps

GOOD_EXAMPLE = "std::cout << nd::sin(x);  // [0.]"


def page(heading: str = "### sin, cos", code: str = GOOD_EXAMPLE, language: str = "cpp") -> str:
    return f"# Title\n\n{heading}\n\nIt is `sin(x)`.\n\n```{language}\n{code}\n```\n"


def complaints(text: str, function: str = "nd::sin") -> str:
    return "".join(gaps({function}, entries_of("page.md", text)))


class GapsTest(unittest.TestCase):
    def test_a_stated_result_or_an_assertion_passes(self) -> None:
        self.assertEqual(complaints(page()), "")
        self.assertEqual(complaints(page(code="int main() { assert(nd::sin(x)); }")), "")

    def test_a_missing_entry_fails(self) -> None:
        for heading in ("### asin, sinh", "## sin", "### The sin of x"):
            self.assertIn("nd::sin has no entry", complaints(page(heading)))

    def test_each_name_of_a_heading_needs_its_call(self) -> None:
        self.assertIn("nd::cos has no call", complaints(page(), "nd::cos"))

    def test_an_unchecked_or_absent_call_fails(self) -> None:
        for code in (
            "std::cout << nd::sin(x);",
            "auto y = nd::sin(x);  // assert(y)",
            f"int main() {{\n{GOOD_EXAMPLE}\n}}",
            "std::cout << nd::sinh(x);  // [0.]",
            "std::cout << std::sin(0);  // 0",
            "std::cout << x;  // nd::sin(x)",
            'std::cout << "nd::sin(x)";  // ...',
        ):
            self.assertIn("nd::sin has no call", complaints(page(code=code)), code)
        self.assertIn("nd::sin has no call", complaints(page(language="text")))

    def test_a_call_under_another_heading_does_not_count(self) -> None:
        self.assertIn("nd::sin has no call", complaints(page("### sin\n\n## Speed")))

    def test_namespaces_and_methods_are_told_apart(self) -> None:
        self.assertIn("no call", complaints(page(), "nd::linalg::sin"))
        self.assertIn("no call", complaints(page(), ".sin"))
        self.assertEqual(complaints(page(code="std::cout << x.sin();  // 0"), ".sin"), "")


if __name__ == "__main__":
    unittest.main()
