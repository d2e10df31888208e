"""Converts between libFuzzer's folder of inputs and a corpus: one input a line, in hexadecimal."""

import argparse
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("pack", "unpack"))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    lines = arguments.corpus.read_text(encoding="ascii").splitlines()
    if arguments.action == "unpack":
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for number, line in enumerate(lines, start=1):
            (arguments.folder / f"line{number}").write_bytes(bytes.fromhex(line))
    else:
        found = {path.read_bytes().hex() for path in arguments.folder.iterdir()}
        lines += sorted(found - set(lines))
        arguments.corpus.write_text("".join(f"{line}\n" for line in lines), encoding="ascii")


if __name__ == "__main__":
    main()
