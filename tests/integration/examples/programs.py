"""Runs the example programs. scripts/check/real-data builds them and says where they are."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAMS = Path(os.environ["NDFUSE_EXAMPLES"])
MODEL = Path(os.environ["NDFUSE_MODEL"])


class ProgramTest(unittest.TestCase):
    """Each test has a folder of its own, in which the programs run."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_program(
        self, name: str, *arguments: object, status: int = 0, piped: bytes = b""
    ) -> tuple[str, str]:
        """The output and the errors."""
        command = [str(word) for word in (PROGRAMS / f"ndfuse_{name}", *arguments)]
        done = subprocess.run(
            command, cwd=self.folder, input=piped, capture_output=True, check=False, timeout=300
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode(), done.stderr.decode()

    def assert_refused(self, cause: str, name: str, *arguments: object, status: int = 1) -> None:
        with self.subTest(cause):
            output, errors = self.run_program(name, *arguments, status=status)
            self.assertIn(cause, errors)
            self.assertEqual(output, "")

    def peak_megabytes(self, name: str, *arguments: object) -> float:
        """A child's peak starts from its parent's size, so a small process starts this one."""
        launcher = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        words = (sys.executable, "-c", launcher, PROGRAMS / f"ndfuse_{name}", *arguments)
        return int(subprocess.check_output([str(word) for word in words], cwd=self.folder)) / 1000
