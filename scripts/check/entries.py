"""Reads the entries of the manual's reference, for the check of the API and the site's index.

An entry is a `###` heading that lists names, such as `### sin, cos, tan`, with the text under it.
"""

import re
from dataclasses import dataclass
from pathlib import Path

FENCED_BLOCK = re.compile(r"^```(\w*) *\n(.*?)^```", re.MULTILINE | re.DOTALL)
SECTION = re.compile(r"^### (.*)\n((?:(?!#{1,3} ).*\n?)*)", re.MULTILINE)
# tests/integration/manual compares the comment on such a line with what the line prints.
STATED_RESULT = re.compile(r"^ *std::cout << .*; *// ", re.MULTILINE)
COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')


@dataclass(frozen=True)
class Entry:
    page: str
    heading: str
    text: str

    def names(self) -> list[str]:
        """The words of the heading that the entry's code has too. A heading in prose has none."""
        code = " ".join(re.findall(r"`+[^`]+`+", self.text))
        words = set(re.findall(r"\w+", code))
        return [name for name in self.heading.split(", ") if name in words]

    def checked_code(self) -> str:
        """The C++ examples whose results the tests check, without their comments and strings."""
        blocks = [
            code
            for language, code in FENCED_BLOCK.findall(self.text)
            if language in {"cpp", "cuda"} and is_checked(code)
        ]
        return COMMENT_OR_STRING.sub("", "".join(blocks))

    def calls(self, function: str) -> bool:
        """A function is named as in `nd::linalg::inv`, and a method as in `.reshape`."""
        if function.startswith("."):
            pattern = rf"(?:\.|->|(?<!nd)(?<!std)::){function[1:]}"
        else:
            pattern = rf"\b{function}"
        return re.search(pattern + r"[(<]", self.checked_code()) is not None


def is_checked(code: str) -> bool:
    """A whole program is only run, so it needs an assertion. Other blocks may state a result."""
    is_program = re.search(r"int main *\(", code)
    if not is_program and STATED_RESULT.search(code):
        return True
    return "assert(" in COMMENT_OR_STRING.sub("", code)


def entries_of(page: str, text: str) -> list[Entry]:
    # A comment in a block of Python or CMake looks like a heading, so it is indented.
    text = FENCED_BLOCK.sub(lambda block: block[0].replace("\n#", "\n #"), text)
    return [Entry(page, heading, body) for heading, body in SECTION.findall(text)]


def read_entries(folder: Path) -> list[Entry]:
    return [
        entry
        for path in sorted(folder.glob("*.md"))
        for entry in entries_of(path.name, path.read_text(encoding="utf-8"))
    ]


def gaps(functions: set[str], entries: list[Entry]) -> list[str]:
    """A complaint for each function that lacks an entry, or a checked call in its entry."""
    complaints = []
    for function in sorted(functions):
        name = re.split(r"\W", function)[-1]
        own = [entry for entry in entries if name in entry.heading.split(", ")]
        if not own:
            complaints.append(f"{function} has no entry: no ### heading lists {name}")
        elif not any(entry.calls(function) for entry in own):
            pages = ", ".join(entry.page for entry in own)
            complaints.append(f"{function} has no call with a checked result in its entry: {pages}")
    return complaints
