"""`tfparser serve`."""

import gc
import socket
import sys
from functools import partial

from tfparser import api
from tfparser.errors import ParameterError, require_extra
from tfparser.inference.parser import Parser
from tfparser.preprocessing.samples import generate_synthetic_sentences, join_sentences
from tfparser.storage.bundled_models import (
    AUTO,
    describe_bundled_models,
    list_bundled_names,
    list_student_languages,
    locate_model,
)

_DEFAULT_PORT = 8000


def serve(
    *,
    model: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    enhanced: bool = False,
    lexicon: str | None = None,
    abbreviations: str | None = None,
    server: str | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    cors: str | None = None,
) -> None:
    """Parse over HTTP, and show a page that draws and corrects trees.

    Examples:
      tfparser serve
      tfparser serve --model=exports/en,exports/tr --server=grpc://localhost:8500

      --model=DIR[,DIR]   bundled models, model directories or exports, selected by name
                          (default: `auto`, the small model of each paragraph's language;
                          a request may then name any bundled model)
      --precision=NAME    int8 (default) or float32
      --server=URL        run the exports' encoders on TF Serving (http:// or grpc://)
      --host=ADDRESS      default: 127.0.0.1, which only this machine can reach
      --port=N            default: 8000; 0 selects a free port
      --cors=ORIGIN[,...] origins whose pages may call the server, as in https://example.org
      --device, --enhanced, --lexicon, --abbreviations     as in `tfparser parse`
    """
    with require_extra("serving"):
        import uvicorn

        from tfparser.server.app import create_app
        from tfparser.server.monitoring import log_to_stderr
    model_paths = model.split(",") if model else [AUTO]
    models_by_name = {_get_model_name(path): path for path in model_paths}
    if len(models_by_name) < len(model_paths):
        raise ParameterError(
            f"Two models have the same directory name. Rename one. Received: --model={model}."
        )
    load_model = partial(
        api.load,
        precision=precision,
        server=server,
        device=device,
        enhanced=enhanced,
        lexicon=lexicon,
        abbreviations=abbreviations,
    )
    lazy_names = _list_bundled_models() if AUTO in models_by_name else []
    with _create_listener(host, _DEFAULT_PORT if port is None else port) as listener:
        app = create_app(
            {name: _warm_up_parser(load_model(path)) for name, path in models_by_name.items()},
            cors.split(",") if cors else [],
            {name: partial(load_model, name) for name in lazy_names},
        )
        gc.freeze()  # excludes TensorFlow's objects from every later full collection
        address = f"[{host}]" if ":" in host else host
        url = f"http://{address}:{listener.getsockname()[1]}"
        print(f"Serving {', '.join(models_by_name)} at {url}", file=sys.stderr, flush=True)
        log_to_stderr()
        # Uvicorn's own access log would show URLs, which may hold text.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise ParameterError(
            f"Cannot listen on {host!r}, port {port}: {error}. Check --host and --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _get_model_name(model: str) -> str:
    return AUTO if model == AUTO else locate_model(model).name


def _list_bundled_models() -> list[str]:
    """Returns the small models, and then the other names that `tfparser models` lists."""
    listed_names = (row["name"] for row in describe_bundled_models())
    return list(dict.fromkeys([*list_student_languages(), *list_bundled_names(), *listed_names]))


def _warm_up_parser(parser: Parser) -> Parser:
    """Parses once, so that the first request is fast and an invalid `server` fails at startup."""
    sentences = generate_synthetic_sentences(parser.featurizer, [5])
    # Bypasses the router, since synthetic text has no identifiable language.
    default_parser = Parser.from_pipeline(parser.pipeline)
    default_parser(join_sentences(sentences) if parser.segmenter else sentences[0])
    return parser
