"""Rewrites the tables and figures that the docs take from the code: python docs/generate.py

With `--tables`, the figures stay as they are.
"""

import io
import re
import sys
from pathlib import Path

from PIL import Image

import neurosc
from neurosc.config.values import expected
from neurosc.models import MODELS
from neurosc.models.declarations import REQUIRED, SHARED_SETTINGS

DOCS = Path(__file__).parent


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def settings(name):
    def default(setting):
        return "required" if setting.default is REQUIRED else f"`{setting.default}`".lower()

    own = SHARED_SETTINGS
    if name != "shared":
        own = [setting for setting in MODELS[name].settings if setting not in SHARED_SETTINGS]
    rows = [(s.section, f"`{s.name}`", default(s), s.description, expected(s)) for s in own]
    return table(("Section", "Name", "Default", "Meaning", "Takes"), rows)


def columns(name):
    model = MODELS[name]
    if not model.theory_columns and not model.orbit_columns:
        return table(("Column", "Meaning"), [(f"`{c.name}`", c.description) for c in model.columns])
    commands = ("sweep", "compare-theory", "orbits")
    of = {command: model.columns_of(command) for command in commands}
    every = {column.name: column for group in of.values() for column in group}
    rows = []
    for column in every.values():
        if column.name.removesuffix("_error") not in every.keys() - {column.name}:
            where = [command for command in commands if column in of[command]]
            where = ["all"] if len(where) == 3 else ["runs"] if "sweep" in where else where
            needs = f", with `{column.needs}`" * bool(column.needs)
            rows.append((f"`{column.name}`", where[0] + needs, column.description))
    return table(("Column", "In", "Meaning"), rows)


def with_current_tables(text):
    def current(match):
        kind, name = match[2].split()
        return match[1] + {"settings": settings, "columns": columns}[kind](name) + match[3]

    return re.sub(r"(<!-- generated: (.+?) -->\n\n).*?(\n<!-- end -->)", current, text, flags=re.S)


def draw_example(name):
    config = DOCS.parent / "configs" / f"{name}.yaml"
    command = re.search(r"# Run: neurosc (\S+)", config.read_text("utf-8"))[1].replace("-", "_")
    figure = getattr(neurosc, command)(config).plot()
    figure.savefig(picture := io.BytesIO(), dpi=90)
    small = Image.open(picture).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    small.save(DOCS / "figures" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        text = with_current_tables(page.read_text("utf-8"))
        page.write_text(text, "utf-8")
        for name in re.findall(r"\(figures/(.+?)\.png\)", text):
            if "--tables" not in sys.argv:
                draw_example(name)
