"""Checks that the record uses every public name, and that every public function has an entry."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from entries import gaps, read_entries

# What users can name: all outside detail, and the methods that their types get from sealed.
PUBLIC = """
    hasAncestor(namespaceDecl(hasName("::ndfuse"))),
    anyOf(unless(anyOf(matchesName("::detail::"), hasAncestor(namespaceDecl(hasName("detail"))))),
          cxxMethodDecl(hasAncestor(namespaceDecl(hasName("sealed"))))),
    unless(anyOf(isPrivate(), isProtected(), isImplicit(), hasAncestor(functionDecl()),
                 namespaceDecl(), templateTypeParmDecl(), nonTypeTemplateParmDecl(), parmVarDecl(),
                 cxxConstructorDecl(), cxxDestructorDecl(), functionTemplateDecl(),
                 usingDecl(), usingDirectiveDecl(), unresolvedUsingValueDecl(),
                 hasAncestor(friendDecl()), hasAttr("attr::Unavailable"),
                 hasName("guard"), matchesName("operator|deduction")))"""
MEMBER = "anyOf(hasAncestor(recordDecl()), hasAncestor(enumDecl()))"
NAMESPACES = ("fft", "linalg", "mpi")


@dataclass(frozen=True)
class Declaration:
    name: str  # A member is `.name`, and any other `nd::name` or `nd::linalg::name`.
    is_function: bool


def public_declarations(tool: str, source: str, flags: list[str]) -> set[Declaration]:
    """Operators are left out."""
    scopes = [f'namedDecl({MEMBER}).bind(".")']
    for space in NAMESPACES:
        inside = f'hasAncestor(namespaceDecl(hasName("::ndfuse::{space}")))'
        scopes.append(f'namedDecl({inside}).bind("nd::{space}::")')
    scopes.append('namedDecl().bind("nd::")')
    commands = [
        "set output dump",
        "set bind-root false",
        "set traversal IgnoreUnlessSpelledInSource",
        f"match namedDecl({PUBLIC}, anyOf({', '.join(scopes)}))",
    ]
    options = [word for command in commands for word in ("-c", " ".join(command.split()))]
    run = subprocess.run(
        [tool, *options, source, "--", *flags], capture_output=True, text=True, check=True
    )
    if "error:" in run.stderr:
        raise RuntimeError(run.stderr)
    return {
        Declaration(scope + name_in(head), is_callable(head))
        for scope, head in re.findall(r'Binding for "([\w:.]+)":\n(.*)', run.stdout)
    }


def is_callable(head: str) -> bool:
    """From the first line of a declaration's dump: whether it is a function that is not deleted."""
    is_deleted = "delete" in head.rpartition("'")[2].split()
    return head.startswith(("FunctionDecl", "CXXMethodDecl")) and not is_deleted


def name_in(head: str) -> str:
    """From the first line of a declaration's dump, where the name precedes any quoted type."""
    words = head.rpartition("> ")[2] if "'" not in head else head.partition(" '")[0]
    return words.removesuffix(" definition").split()[-1]


def record_gaps(names: set[str], record: Path) -> list[str]:
    code = "".join(path.read_text(encoding="utf-8") for path in record.glob("*.?pp"))
    code = re.sub(r"//.*|std::\w+", "", code)
    # The record may spell a name of an inner namespace as that of the outer one, or the reverse.
    inner = re.compile(rf"(?<=nd::)(?:{'|'.join(NAMESPACES)})::")
    used = set(re.findall(r"nd::\w+", inner.sub("", code)))
    used |= {f".{name}" for name in re.findall(r"(?:(?<!nd)::|\.)(\w+)", code)}
    return [f"The record lacks {name}" for name in sorted(names) if inner.sub("", name) not in used]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", help="clang-query")
    parser.add_argument("record", type=Path, help="the folder of the record")
    parser.add_argument("reference", type=Path, help="the folder of the reference's pages")
    parser.add_argument("source", help="a file that includes every public header")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="the compiler's")
    arguments = parser.parse_args()

    declarations = public_declarations(arguments.tool, arguments.source, arguments.flags)
    names = {declaration.name for declaration in declarations}
    functions = {declaration.name for declaration in declarations if declaration.is_function}
    if "nd::NDArray" not in names or not {"nd::sum", "nd::linalg::inv", ".slice"} <= functions:
        print("clang-query did not find the public names")
        return 1
    complaints = record_gaps(names, arguments.record)
    complaints += gaps(functions, read_entries(arguments.reference))
    summary = f"The record has all {len(names)} names, and the reference {len(functions)} functions"
    print("\n".join(complaints) or summary)
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
