"""Describes the hardware and the libraries on which the benchmark runs."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import tfparser

_PACKAGES = ("numpy", "onnxruntime", "spacy", "ufal.udpipe")
_CPU_INFO_PATH = Path("/proc/cpuinfo")
# These determine the speed of int8 matrix products.
_INSTRUCTION_SETS = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "amx_int8", "asimddp")


def describe_machine() -> dict[str, str]:
    """Returns the processor, the core count and the library versions, by label."""
    cpu_info = _CPU_INFO_PATH.read_text() if _CPU_INFO_PATH.exists() else ""
    match = re.search(r"model name\s*: (.*)", cpu_info)
    versions = {"tfparser": tfparser.__version__, "Python": platform.python_version()}
    versions |= {package: version(package) for package in _PACKAGES}
    return {
        "Processor": match[1] if match else platform.processor(),
        "Vector instructions": ", ".join(filter(cpu_info.split().__contains__, _INSTRUCTION_SETS)),
        "Cores": str(os.process_cpu_count()),
        "Versions": ", ".join(map(" ".join, versions.items())),
    }
