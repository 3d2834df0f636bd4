"""The public functions. They validate their arguments before the slow import of TensorFlow."""

from typing import TYPE_CHECKING

from tfparser.api.models import export, load, open_model
from tfparser.utils.lazy_imports import create_lazy_getattr

if TYPE_CHECKING:
    from tfparser.api.networks import build_network, load_network, save_network, transfer_weights
    from tfparser.api.searching import search
    from tfparser.api.training import train
else:  # a program that only parses starts faster without these modules
    __getattr__ = create_lazy_getattr(
        __name__,
        {
            "tfparser.api.networks": [
                "build_network",
                "load_network",
                "save_network",
                "transfer_weights",
            ],
            "tfparser.api.searching": ["search"],
            "tfparser.api.training": ["train"],
        },
    )

__all__ = [
    "build_network",
    "export",
    "load",
    "load_network",
    "open_model",
    "save_network",
    "search",
    "train",
    "transfer_weights",
]
