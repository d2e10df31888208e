"""Writes the valid files that fuzzing starts from, into a folder for each parser."""

import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

CSV = (
    b"\x00\x001,2.5e3\r\n-inf,nan # note\n",
    b'\xc8\x13\xef\xbb\xbfa,"b ""c""",\'=d,e\n1\'000,,3.0e1,#N/A\n,,,\n',
    b"\x00\x00Run 7\n\nx;y;\n1.234,5;;\n#NV;2;3\n;;\n",
    b"\x00\x00Time (s)  Mass\n2.5D+02   1.#INF\n",
    b"\x24\x20Title\n1,5;\xe2\x88\x922\n",
    b"\x03\x30 (1+2j)\t3j\n",
)


def main() -> None:
    folders = {name: Path(sys.argv[1], name) for name in ("csv", "npy", "npz", "safetensors")}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    for index, text in enumerate(CSV):
        (folders["csv"] / f"seed{index}").write_bytes(text)
    grid = np.arange(6).reshape(2, 3)
    for index, dtype in enumerate(("?", ">i4", "<u8", "<f2", ">c8")):
        np.save(
            folders["npy"] / f"seed{index}",
            grid.astype(dtype).T if index % 2 else grid.astype(dtype),
        )
    np.savez(folders["npz"] / "stored", a=grid, b=grid > 2)
    np.savez_compressed(folders["npz"] / "deflated", a=grid, b=grid > 2)
    safetensors.numpy.save_file(
        {"a": grid.astype("f4"), "b": grid > 2}, folders["safetensors"] / "seed", {"key": "value"}
    )


if __name__ == "__main__":
    main()
