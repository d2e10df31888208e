"""Chooses the compile commands for clang-tidy, so that it checks each source file once.

A build compiles some files several times with other flags, and others together, included from one
unit. This prints the files to give clang-tidy, and writes a database with one command for each.
"""

import argparse
import json
import re
from pathlib import Path

INCLUDED_SOURCE = re.compile(r'^#include "(/.+\.cpp)"', re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("output", type=Path, help="the folder for the new database")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    unchecked = {source.resolve() for source in arguments.sources}
    database = arguments.build / "compile_commands.json"
    commands: dict[Path, dict[str, str]] = {}
    chosen = []
    for command in json.loads(database.read_text(encoding="utf-8")):
        file = Path(command["file"])
        commands.setdefault(file, command)
        included = INCLUDED_SOURCE.findall(file.read_text(encoding="utf-8"))
        sources = {Path(source).resolve() for source in (file, *included)}
        if sources & unchecked:
            unchecked -= sources
            chosen.append(file)

    arguments.output.mkdir(exist_ok=True)
    (arguments.output / database.name).write_text(json.dumps([*commands.values()]), "utf-8")
    # For a file that the build lacks, clang-tidy borrows the command of a neighbour.
    print(*chosen, *sorted(unchecked), sep="\n")


if __name__ == "__main__":
    main()
