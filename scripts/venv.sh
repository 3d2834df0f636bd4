# Sourced by the other scripts. Changes to the repository root, and defines their setup functions.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python_version=$(tr -d '[:space:]' < .python-version)

# Succeeds if the interpreter $1 has the version in .python-version.
has_required_version() {
    [ "$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2> /dev/null)" = "$python_version" ]
}

# Prints the absolute path of an interpreter of that version: $PYTHON, one on the PATH, or uv's.
find_python() {
    local candidate
    for candidate in ${PYTHON:+"$PYTHON"} "python$python_version" python3 python; do
        if has_required_version "$candidate"; then
            "$candidate" -c 'import sys; print(sys._base_executable)'
            return
        fi
    done
    if command -v uv > /dev/null; then
        # Unlike `uv python find`, this downloads the interpreter if it is missing.
        uv run --no-project --python "$python_version" python -c 'import sys; print(sys._base_executable)' && return
    fi
    echo "tfparser requires Python $python_version, and python$python_version is not on the PATH." \
        "Install it (https://www.python.org/downloads/) or uv (https://docs.astral.sh/uv/)," \
        "or set PYTHON to its path." >&2
    return 1
}

# Activates .venv, with this checkout and the extra $1 (optional) installed from constraints.txt.
# Runs pip only if pyproject.toml or constraints.txt has changed since the last installation.
use_venv() {
    local interpreter stamp=".venv/installed-${1:-base}.txt"
    if ! has_required_version .venv/bin/python || [ ! -x .venv/bin/pip ]; then
        interpreter=$(find_python) || exit
        echo "Creating .venv with Python $python_version." >&2
        "$interpreter" -m venv --clear .venv
    fi
    source .venv/bin/activate
    # pip compiles nothing here, so without cached bytecode every process would compile TensorFlow.
    unset PYTHONDONTWRITEBYTECODE
    if ! cat pyproject.toml constraints.txt | cmp -s - "$stamp"; then
        echo "Installing into .venv. TensorFlow is large, so this takes a few minutes." >&2
        python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".${1:+[$1]}"
        cat pyproject.toml constraints.txt > "$stamp"
    fi
}

# Adds the extra $1 without constraints.txt, for transformers, which requires an older tokenizers.
install_unpinned_extra() {
    python -m pip install --quiet --no-compile --editable ".[$1]"
}
