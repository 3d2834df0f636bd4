"""The `tfparser export` command."""

import shlex

from tfparser import api


def export(*, model: str, out: str | None = None) -> None:
    """Write a model as a SavedModel for TF Serving, with the decoder that its clients need.

    Example:
      tfparser export --model=models/en --out=exports/en

      --model=DIR   a directory that `tfparser train` wrote, or a bundled model such as `en`
      --out=DIR     receives the next numbered version (default: exports/NAME); its parent
                    receives a models.config that lists all exports there
    """
    version_directory = api.export(model, out)
    print(f"Exported {version_directory}")
    print(f"To serve it: tfparser serve --model={shlex.quote(str(version_directory.parent))}")
