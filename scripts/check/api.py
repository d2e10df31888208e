"""Checks that the record of the API uses every public name."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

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


def public_names(tool: str, source: str, flags: list[str]) -> set[str]:
    """Members go by their bare names, and the others as nd::name. Operators are left out."""
    commands = [
        "set output dump",
        "set bind-root false",
        "set traversal IgnoreUnlessSpelledInSource",
        f'match namedDecl({PUBLIC}, {MEMBER}).bind("member")',
        f'match namedDecl({PUBLIC}, unless({MEMBER})).bind("free")',
    ]
    options = [word for command in commands for word in ("-c", " ".join(command.split()))]
    run = subprocess.run(
        [tool, *options, source, "--", *flags], capture_output=True, text=True, check=True
    )
    if "error:" in run.stderr:
        raise RuntimeError(run.stderr)
    found = re.findall(r'Binding for "(\w+)":\n(.*)', run.stdout)
    return {("nd::" if kind == "free" else "") + name_in(head) for kind, head in found}


def name_in(head: str) -> str:
    """From the first line of a declaration's dump, where the name precedes any quoted type."""
    words = head.rpartition("> ")[2] if "'" not in head else head.partition(" '")[0]
    return words.removesuffix(" definition").split()[-1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", help="clang-query")
    parser.add_argument("record", type=Path, help="the folder of the record")
    parser.add_argument("source", help="a file that includes every public header")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="the compiler's")
    arguments = parser.parse_args()

    names = public_names(arguments.tool, arguments.source, arguments.flags)
    code = "".join(path.read_text(encoding="utf-8") for path in arguments.record.glob("*.?pp"))
    code = re.sub(r"//.*|std::\w+", "", code)
    used = {f"nd::{name}" for name in re.findall(r"nd::(?:fft::|linalg::|mpi::)?(\w+)", code)}
    used |= set(re.findall(r"(?:(?<!nd)::|\.)(\w+)", code))
    if "nd::NDArray" not in names:
        print("clang-query found no public names")
        return 1
    missing = sorted(names - used)
    print(f"The record lacks {missing}" if missing else f"The record has all {len(names)} names")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
