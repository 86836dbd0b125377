"""Turns a wheel into the folders that can be copied to ``~/.hermes/plugins/``."""

import argparse
import shutil
import zipfile
from pathlib import Path

PLUGINS = {
    "deep-think": "A recorded scratchpad for planning and checking between actions",
    "openspec": "OpenSpec's workflow skills, its CLI and compact tools",
    "reflect": "Proposes skills and rules from your conversations, for you to approve",
}


def build(wheel: Path, output: Path) -> None:
    library = output / "hermes-reflect-lib"
    for folder in [library, *(output / name for name in PLUGINS)]:
        if folder.exists():
            shutil.rmtree(folder)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(library)
    version = wheel.name.split("-")[1]
    for name, description in PLUGINS.items():
        (output / name).mkdir()
        shutil.copyfile(Path(__file__).with_name("loader.py"), output / name / "__init__.py")
        manifest = f'name: {name}\nversion: "{version}"\ndescription: "{description}"\n'
        (output / name / "plugin.yaml").write_text(manifest, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="a built hermes-reflect wheel")
    parser.add_argument("output", type=Path, help="the folder to write the four folders into")
    arguments = parser.parse_args()
    build(arguments.wheel, arguments.output)
