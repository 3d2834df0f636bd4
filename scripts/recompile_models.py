"""Recompiles bundled models after a change to the compiler: python -m scripts.recompile_models

The arguments are the names of their directories, and the default is all of them.
"""

import sys

from scripts.multilingual.packing import rewrite_model
from tfparser.storage.bundled_models import BUNDLED_DIRECTORY
from tfparser.storage.model_directory import GRAPHS_FILE, MANIFEST_FILE, ModelDirectory
from tfparser.utils.runtime import prepare_tensorflow


def recompile_models(names: list[str]) -> None:
    """Replaces the graphs of the bundled models `names`, and their checksum in the manifest."""
    prepare_tensorflow()
    from tfparser.exporting.onnx.models import compile_model

    for name in names:
        model = ModelDirectory.open(BUNDLED_DIRECTORY / name)
        compile_model(model).save(model.path / GRAPHS_FILE)
        rewrite_model(model)


if __name__ == "__main__":
    manifest_paths = sorted(BUNDLED_DIRECTORY.glob(f"*/{MANIFEST_FILE}"))
    recompile_models(sys.argv[1:] or [path.parent.name for path in manifest_paths])
