"""Generates docs/reference.md from the docstrings: python -m scripts.api_reference

The sources are read statically, so neither TensorFlow nor Apache Beam is imported.
"""

from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parent.parent
REFERENCE_PATH = ROOT / "docs/reference.md"

# The documented names besides `tfparser.__all__`, by module.
_NAMES_BY_MODULE = {
    "tfparser.text.token_list": ["to_token_list", "from_token_list"],
    "tfparser.network.model": ["Network"],
    "tfparser.corpus.transforms": ["ReadDocuments", "ParseDocuments"],
    "tfparser.treebanks.builder": ["UdTreebanks"],
}
# The documented methods and properties, by class. All others are internal.
_MEMBERS_BY_CLASS = {
    "Document": ["sentences", "to_conllu", "to_records", "to_spacy"],
    "Network": ["encode"],
    "Parser": ["__call__", "pipe", "annotate", "segment"],
    "Phrase": ["text", "start", "end"],
    "Sentence": "from_forms text root noun_phrases triples comment tokens copy to_conllu".split(),
    "Word": ["features", "parent", "children", "ancestors", "subtree"],
}
_INTRODUCTION = """# API reference

`python -m scripts.api_reference` generates this page from the docstrings. Do not edit it.
[Python API](api.md) is a guide with examples."""
_MAX_SIGNATURE_LENGTH = 100

type Definition = griffe.Object | griffe.Alias


def render_reference() -> str:
    """Returns the reference as Markdown, with a section for each documented module."""
    package = griffe.load("tfparser", search_paths=[ROOT], docstring_parser="google")
    exported_names = [name for name in map(str, package.exports or []) if name != "__version__"]
    blocks = [_INTRODUCTION]
    for module_name, names in ({"tfparser": exported_names} | _NAMES_BY_MODULE).items():
        module = package.modules_collection[module_name]
        blocks.append(f"## `{module_name}`")
        for name in sorted(names, key=lambda name: module[name].is_class):
            blocks += render_definition(module[name], name)
            for member in _MEMBERS_BY_CLASS.get(name, []):
                blocks += render_definition(module[name][member], f"{name}.{member}")
    return "\n\n".join(blocks) + "\n"


def render_definition(definition: Definition, name: str) -> Iterator[str]:
    """Yields the Markdown blocks for a class, function or property, under the heading `name`.

    Raises:
        ValueError: If `definition` has no docstring.
    """
    if not definition.docstring:
        raise ValueError(f"A documented name requires a docstring. Received: {name=}.")
    yield f"{'####' if '.' in name else '###'} `{name}`"
    yield f"```text\n{_format_signature(definition)}\n```"
    for section in definition.docstring.parse(warnings=False, returns_multiple_items=False):
        if isinstance(section, griffe.DocstringSectionText):
            yield section.value
        elif isinstance(section, griffe.DocstringSectionReturns | griffe.DocstringSectionYields):
            yield f"**{section.kind.value.title()}:** {section.value[0].description}"
        elif isinstance(section, griffe.DocstringSectionAdmonition):
            yield f"**{section.title}:**\n\n```pycon\n{section.value.description}\n```"
        else:
            rows = [f"| {section.kind.value.title()} | Description |", "|---|---|"]
            for item in section.value:
                label = getattr(item, "name", None) or item.annotation
                description = " ".join(item.description.split()).replace("|", r"\|")
                rows.append(f"| `{label}` | {description} |")
            yield "\n".join(rows)


def _format_signature(definition: Definition) -> str:
    target = definition.final_target if isinstance(definition, griffe.Alias) else definition
    if isinstance(target, griffe.Class):
        bases = [str(base) for base in target.bases if not str(base).startswith("_")]
        header = f"class {target.name}" + (f"({', '.join(bases)})" if bases else "")
        constructor = target.members.get("__init__")
        # A dataclass has a generated constructor, whose parameters are its attributes.
        if isinstance(constructor, griffe.Function) and constructor.lineno:
            return f"{header}\n{_format_call(constructor, target.name, '')}"
        return header
    if isinstance(target, griffe.Function):
        return _format_call(target, target.name, f" -> {target.returns}")
    assert isinstance(target, griffe.Attribute)
    return f"{target.name}: {target.annotation}"


def _format_call(function: griffe.Function, name: str, suffix: str) -> str:
    parts: list[str] = []
    for parameter in function.parameters:
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        part = f"{parameter.name}: {parameter.annotation}"
        if parameter.kind is griffe.ParameterKind.var_keyword:
            part = f"**{part}"
        elif parameter.default is not None:
            part += f" = {parameter.default}"
        parts.append(part)
    line = f"{name}({', '.join(parts)}){suffix}"
    if len(line) <= _MAX_SIGNATURE_LENGTH:
        return line
    return "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){suffix}"])


if __name__ == "__main__":
    REFERENCE_PATH.write_text(render_reference(), "utf-8", newline="\n")
