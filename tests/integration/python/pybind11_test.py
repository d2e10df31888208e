"""The tests of the casters once more, with the probe's pybind11 module in place of nanobind's."""

import importlib.util
import sys
from pathlib import Path

import ndfuse_probe
import ndfuse_probe_pybind11


def load_with_pybind11(name):
    path = Path(__file__).with_name(f"{name}.py")
    specification = importlib.util.spec_from_file_location(f"pybind11_{name}", path)
    module = importlib.util.module_from_spec(specification)
    sys.modules["ndfuse_probe"] = ndfuse_probe_pybind11
    try:
        specification.loader.exec_module(module)
    finally:
        sys.modules["ndfuse_probe"] = ndfuse_probe
    assert module.probe is ndfuse_probe_pybind11
    return module


def load_tests(loader, tests, _pattern):
    for name in ("caster_test", "streams_test"):
        tests.addTests(loader.loadTestsFromModule(load_with_pybind11(name)))
    return tests
