"""The module in which `tfds build ud_treebanks` finds the builder, from the repository root."""

from tfparser.treebanks import builder


class UdTreebanks(builder.UdTreebanks, skip_registration=True):  # type: ignore[call-arg]
    """TFDS requires a builder class that is defined in this module."""
