import json
import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support.host import REPOSITORY, Host
from support.model import ScriptedModel, system_prompt, tool_call, tool_names, tool_results

PLUGINS = ("deep-think", "openspec", "reflect")

NATIVE_MODULES = """
import json, sys
from hermes_cli.plugins import discover_plugins, get_plugin_manager
discover_plugins()
plugins = get_plugin_manager().list_plugins()
print(json.dumps({
    "loaded": sorted(p["key"] for p in plugins if p["enabled"] and p["source"] != "bundled"),
    "native": [name for name in sys.modules if "hermes" in name and name.endswith("._native")],
}))
"""


@pytest.fixture
def copied(host: Host, tmp_path: Path) -> Host:
    [wheel] = Path(os.environ["HERMES_REFLECT_WHEELS"]).glob("*.whl")
    builder = REPOSITORY / "bindings/python/directory/build.py"
    host.run(sys.executable, builder, wheel, tmp_path / "built")
    host.run("cp", "-r", tmp_path / "built", host.home / "plugins")
    return host


def python_without_the_wheel(folder: Path) -> Path:
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith("hermes_reflect"):
            (packages / package.name).symlink_to(package)
    return folder / "bin/python"


def test_the_copied_folders_work_with_nothing_installed(
    copied: Host, model: ScriptedModel, tmp_path: Path
):
    copied.python = python_without_the_wheel(tmp_path / "bare")
    assert copied.run(copied.python, "-c", "import hermes_reflect", check=False).returncode == 1
    copied.configure("deep-think", "openspec")
    copied.hermes("plugins", "enable", "reflect", "--no-allow-tool-override")
    model.will_say(
        tool_call("deep_think", thought="Copied."),
        tool_call("skill_view", name="openspec:openspec-explore"),
    )

    copied.chat("Hello.")

    assert {"deep_think", "hermes_nudge_now", "openspec_status"} <= tool_names(model.chats[0])
    assert "## Thinking with deep_think" in system_prompt(model.chats[0])
    thought, skill = tool_results(model.chats[-1])
    assert thought == {"result": "Thought recorded."}
    assert skill["success"]
    assert json.loads(copied.hermes("reflect", "list", "--json").stdout) == []
    assert len(json.loads(copied.run(copied.python, "-c", NATIVE_MODULES).stdout)["native"]) == 1


def test_beside_the_wheel_each_plugin_and_the_module_load_once(copied: Host):
    copied.configure(*PLUGINS)

    found = json.loads(copied.run(copied.python, "-c", NATIVE_MODULES).stdout)

    assert found == {"loaded": list(PLUGINS), "native": ["hermes_reflect._native"]}
