"""Measures `tfparser serve` with one client and with many, and the encoder's bytes per word.

Each client sends one sentence of the file at a time, and compares the response with the parse
that the sentence gets without a server.
"""

import argparse
import asyncio
import base64
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

import tfparser
from tfparser import read_conllu
from tfparser.inference.backends.signatures import PackedOutputs
from tfparser.inference.loading import LoadedModel
from tfparser.preprocessing.batches import Arrays
from tfparser.server.admission import MAX_REQUEST_BYTES
from tfparser.storage.exports import Export
from tfparser.utils.runtime import prepare_tensorflow

_HOST = "127.0.0.1"
_HEALTH_REQUEST = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
_OK_STATUS_LINE = b"HTTP/1.1 200"
_MEMORY_SAMPLE_COUNT = 4
_STALLED_UPLOAD_COUNT = 50
_STALLED_UPLOAD_BYTES = 1_000
_PROBE_INTERVAL_SECONDS = 0.01

# The clients use plain sockets, since an HTTP library would take more CPU time than the server.
type Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class _RequestCase(NamedTuple):
    request: bytes
    expected_words: list[tuple[str, int]]  # each word's form and head


@dataclass
class _LoadResult:
    latencies: list[float] = field(default_factory=list)  # in seconds
    error_count: int = 0
    mismatch_count: int = 0
    memory_megabytes: list[float] = field(default_factory=list)


def main() -> None:
    """Prints a Markdown table of the load tests, then the latencies beside large requests."""
    options = _parse_arguments()
    sentences = read_conllu(options.conllu)
    texts = [text for sentence in sentences if (text := sentence.comment("text"))]
    model_cases = _build_cases(tfparser.load(options.model), texts)
    export_cases = _build_export_cases(options.export, texts)

    print("| Serving | Clients | Requests/s | p50, ms | p99, ms | Errors | Wrong | Memory, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    for label, model, cases in (
        ("The model", options.model, model_cases),
        ("Its export", options.export, export_cases),
    ):
        with _start_server(model) as (port, server):
            for client_count in (1, options.clients):
                load_test = _run_load_test(cases, port, server, client_count, options.seconds)
                print(_format_row(label, client_count, asyncio.run(load_test), options.seconds))
    with _start_server(options.model) as (port, _):
        asyncio.run(_run_stress_test(model_cases, texts, port, options.seconds))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model directory, or a bundled model such as `en`")
    parser.add_argument("export", type=Path, help="an export of that model")
    parser.add_argument("conllu", type=Path, help="a file whose `# text` comments are sent")
    parser.add_argument("--clients", type=int, default=32, help="the number of concurrent clients")
    parser.add_argument("--seconds", type=float, default=30, help="the duration of each test")
    return parser.parse_args()


def _format_row(label: str, client_count: int, result: _LoadResult, seconds: float) -> str:
    p50, p99 = 1000 * np.percentile(result.latencies, [50, 99])
    memory = ", ".join(f"{megabytes:.0f}" for megabytes in result.memory_megabytes)
    return (
        f"| {label} | {client_count} | {len(result.latencies) / seconds:.0f} | {p50:.0f} "
        f"| {p99:.0f} | {result.error_count} | {result.mismatch_count} | {memory} |"
    )


def _build_export_cases(export_directory: Path, texts: Sequence[str]) -> list[_RequestCase]:
    """Parses `texts` with the export, and prints the size of its outputs in each protocol."""
    prepare_tensorflow()
    from tfparser.inference.backends.saved_model import load_saved_model

    if (export := Export.find(export_directory)) is None:
        sys.exit(f"{export_directory} is not an export.")
    predict = load_saved_model(export.path)
    byte_counts = {"gRPC": 0, "REST": 0}

    def predict_and_count_bytes(signature: str, inputs: Arrays) -> PackedOutputs:
        outputs = predict(signature, inputs)
        for rows in outputs.values():
            for row in rows:
                byte_counts["gRPC"] += len(row)
                byte_counts["REST"] += len(json.dumps({"b64": base64.b64encode(row).decode()}))
        return outputs

    parser = LoadedModel.from_export(export.model, predict_and_count_bytes).create_parser()
    cases = _build_cases(parser, texts)
    word_count = sum(len(case.expected_words) for case in cases)
    for protocol, byte_count in byte_counts.items():
        print(f"{protocol}: {byte_count / word_count:.0f} bytes of output per word")
    return cases


def _build_cases(parser: tfparser.Parser, texts: Sequence[str]) -> list[_RequestCase]:
    cases = []
    for document in parser.pipe(texts):
        words = [(word.form, word.head or 0) for sentence in document for word in sentence.words]
        cases.append(_RequestCase(_build_request(document.text), words))
    return cases


def _build_request(text: str) -> bytes:
    body = json.dumps({"text": text})
    headers = "POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def _build_largest_request(texts: Sequence[str]) -> bytes:
    """Returns a request of repeated `texts` that is just within the server's size limit."""
    text = " ".join(islice(cycle(texts), MAX_REQUEST_BYTES // 10))
    character_count = MAX_REQUEST_BYTES
    while len(request := _build_request(text[:character_count])) > MAX_REQUEST_BYTES:
        character_count -= 1000
    return request


@contextmanager
def _start_server(model: str | Path) -> Iterator[tuple[int, psutil.Process]]:
    """Runs `tfparser serve` with `model`, and yields its port and its process."""
    command = [sys.executable, "-m", "tfparser", "serve", f"--model={model}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr or () if line.startswith("Serving "))
            yield int(line.rpartition(":")[2]), psutil.Process(process.pid)
        finally:
            process.terminate()


async def _run_load_test(
    cases: Sequence[_RequestCase],
    port: int,
    server: psutil.Process,
    client_count: int,
    seconds: float,
) -> _LoadResult:
    result = _LoadResult()
    end_time = time.perf_counter() + seconds

    async def run_client(client_index: int) -> None:
        connection = await asyncio.open_connection(_HOST, port)
        start_index = client_index * len(cases) // client_count
        for request, expected_words in islice(cycle(cases), start_index, None):
            if (start_time := time.perf_counter()) > end_time:
                break
            headers, body = await _send_request(connection, request)
            result.latencies.append(time.perf_counter() - start_time)
            if headers.startswith(_OK_STATUS_LINE):
                result.mismatch_count += _extract_words(json.loads(body)) != expected_words
            else:
                result.error_count += 1
        _, writer = connection
        writer.close()

    async def sample_memory() -> None:
        for _ in range(_MEMORY_SAMPLE_COUNT):
            await asyncio.sleep(seconds / _MEMORY_SAMPLE_COUNT)
            result.memory_megabytes.append(server.memory_info().rss / 1e6)

    await asyncio.gather(sample_memory(), *map(run_client, range(client_count)))
    return result


async def _run_stress_test(
    cases: Sequence[_RequestCase], texts: Sequence[str], port: int, seconds: float
) -> None:
    """Times small requests on an idle server, then beside stalled uploads and large requests."""
    largest_request = _build_largest_request(texts)
    probes = {"One sentence": [case.request for case in cases], "/health": [_HEALTH_REQUEST]}

    async def measure_probes() -> list[list[float]]:
        return await asyncio.gather(
            *(
                _measure_latencies(requests, port, seconds, _PROBE_INTERVAL_SECONDS)
                for requests in probes.values()
            )
        )

    idle_latencies = await measure_probes()
    stalled_connections = [
        await asyncio.open_connection(_HOST, port) for _ in range(_STALLED_UPLOAD_COUNT)
    ]
    for _, writer in stalled_connections:
        writer.write(largest_request[:_STALLED_UPLOAD_BYTES])
    busy_latencies, large_latencies = await asyncio.gather(
        measure_probes(), _measure_latencies([largest_request], port, seconds, 0)
    )
    for name, idle, busy in zip(probes, idle_latencies, busy_latencies, strict=True):
        print(
            f"{name}, ms: p95 {np.percentile(idle, 95):.1f} idle, "
            f"{np.percentile(busy, 95):.1f} under load; at most {max(busy):.0f}"
        )
    print(f"The largest request: {np.median(large_latencies) / 1000:.1f} s")


async def _measure_latencies(
    requests: Sequence[bytes], port: int, seconds: float, interval_seconds: float
) -> list[float]:
    """Sends `requests` cyclically for `seconds`, and returns the latencies in milliseconds."""
    connection = await asyncio.open_connection(_HOST, port)
    end_time = time.perf_counter() + seconds
    latencies = []
    for request in cycle(requests):
        if (start_time := time.perf_counter()) > end_time:
            break
        headers, _ = await _send_request(connection, request)
        if not headers.startswith(_OK_STATUS_LINE):
            sys.exit(headers.decode())
        latencies.append(1000 * (time.perf_counter() - start_time))
        await asyncio.sleep(interval_seconds)
    return latencies


async def _send_request(connection: Connection, request: bytes) -> tuple[bytes, bytes]:
    """Returns the response's status line with its headers, and its body."""
    reader, writer = connection
    writer.write(request)
    headers = await reader.readuntil(b"\r\n\r\n")
    content_length = int(headers.split(b"content-length:")[1].split()[0])
    return headers, await reader.readexactly(content_length)


def _extract_words(response: dict[str, Any]) -> list[tuple[str, int]]:
    sentences = response["sentences"]
    return [(word["form"], word["head"]) for sentence in sentences for word in sentence["words"]]


if __name__ == "__main__":
    main()
