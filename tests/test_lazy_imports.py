"""The package imports its training and search code on first use."""

import subprocess
import sys

import pytest

import tfparser


@pytest.mark.slow
def test_parse_command_imports_no_training_or_search_module():
    script = "import sys, tfparser.cli.main, tfparser.cli.parse; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tfparser.training", "tfparser.searching"}.intersection(module_names)


@pytest.mark.parametrize("module", [tfparser, tfparser.api])
def test_module_provides_exported_names_and_rejects_others(module):
    assert all(hasattr(module, name) for name in module.__all__)
    assert not hasattr(module, "unknown_name")


def test_package_lists_lazily_imported_functions():
    assert set(tfparser.__all__) <= set(dir(tfparser))
