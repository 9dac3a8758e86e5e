"""The example configs that ship with the package."""

from importlib.resources import files
from pathlib import Path

from neurosc.config.values import shown, suggestion
from neurosc.errors import NeuroscError, UsageError


def examples() -> dict[str, str]:
    """The text of each, by name. Its first line is its title."""
    configs = sorted(files("neurosc.examples").iterdir(), key=lambda file: file.name)
    return {
        f.name.removesuffix(".yaml"): f.read_text("utf-8")
        for f in configs
        if f.name.endswith(".yaml")
    }


def write_example(name: str, path: Path) -> None:
    known, name = examples(), name.lower().removesuffix(".yaml")
    if name not in known:
        raise UsageError(f"There is no example {shown(name)}. {suggestion(name, known)}")
    if path.exists():
        raise UsageError(f"{path} exists already, and is left as it is. Name another with -o.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(known[name])
    except OSError as error:
        raise NeuroscError(f"Cannot write {path}: {error.strerror}.") from None
