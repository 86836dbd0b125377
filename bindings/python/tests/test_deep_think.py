import copy
import json
import re
from pathlib import Path

import pytest

from hermes_reflect._plugins import deep_think, openspec
from support.context import Context, NewerContext
from support.host import Host
from support.model import ScriptedModel, system_prompt, tool_call, tool_names, tool_results

HEADING = "## Thinking with deep_think"


def trace(home: Path) -> Path:
    return home / "plugin-data/deep-think/reasoning-trace.jsonl"


def thoughts(home: Path) -> list[dict]:
    return [json.loads(line) for line in trace(home).read_text().splitlines()]


def test_the_real_host_shows_the_guidance_and_continues_a_trace(host: Host, model: ScriptedModel):
    host.hermes("plugins", "enable", "deep-think", "--no-allow-tool-override")
    earlier = {"ts": "2026-08-16T21:40:12Z", "phase": None, "session": None, "chars": 3}
    trace(host.home).parent.mkdir(parents=True)
    trace(host.home).write_text(json.dumps({**earlier, "thought": "Old"}) + "\n")
    model.will_say(
        tool_call("deep_think", phase="plan"),
        tool_call("deep_think", thought="Migrate first.", phase="plan"),
    )

    output = host.chat("Plan the release.")

    assert len({system_prompt(request) for request in model.chats}) == 1
    assert system_prompt(model.chats[0]).count(HEADING) == 1
    refused, recorded = tool_results(model.chats[-1])
    assert "thought" in refused["error"]
    assert recorded == {"result": "Thought recorded."}
    old, new = thoughts(host.home)
    assert (old["thought"], new["thought"], new["phase"]) == ("Old", "Migrate first.", "plan")
    assert new["session"] == re.findall(r"session_id: (\S+)", output.stdout + output.stderr)[0]


def test_it_works_behind_the_real_tool_search(host: Host, model: ScriptedModel):
    host.configure("deep-think", tools={"tool_search": {"enabled": "on"}})
    model.will_say(tool_call("tool_call", name="deep_think", arguments={"thought": "Hidden."}))

    host.chat("Plan the release.")

    assert "deep_think" not in tool_names(model.chats[0])
    assert "call `tool_call` with the name `deep_think`" in system_prompt(model.chats[0])
    [thought] = thoughts(host.home)
    assert thought["thought"] == "Hidden."
    assert thought["session"]


def host_request(api_mode: str, model: str, tool: str = "deep_think", **options: object) -> dict:
    """A request as the host's own transport builds it."""
    from agent.prompt_caching import apply_anthropic_cache_control
    from agent.transports import get_transport

    messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"}]
    if options.pop("cached", False):
        messages = apply_anthropic_cache_control(messages)
    function = {"name": tool, "description": "", "parameters": {"type": "object", "properties": {}}}
    tools = [{"type": "function", "function": function}]
    return get_transport(api_mode).build_kwargs(model, messages, tools, **options)


@pytest.mark.parametrize(
    ("api_mode", "model_name", "options", "place"),
    [
        ("chat_completions", "local", {}, ["messages", 0, "content"]),
        ("chat_completions", "gpt-5", {}, ["messages", 0, "content"]),
        ("chat_completions", "claude", {"cached": True}, ["messages", 0, "content", 0, "text"]),
        ("anthropic_messages", "claude", {}, ["system"]),
        ("anthropic_messages", "claude", {"cached": True}, ["system", 0, "text"]),
        ("anthropic_messages", "claude", {"is_oauth": True}, ["system", 1, "text"]),
        ("codex_responses", "gpt-5", {}, ["instructions"]),
        ("bedrock_converse", "claude", {}, ["system", 0, "text"]),
    ],
)
def test_each_wire_format_gets_the_guidance_once_and_nothing_else(
    inside_host: Host, api_mode: str, model_name: str, options: dict, place: list
):
    deep_think.register(ctx := Context())
    original = host_request(api_mode, model_name, **options)
    request = copy.deepcopy(original)

    for _ in range(2):
        assert ctx.middleware[0](request=request, api_mode=api_mode)["request"] is request

    holder = request
    for step in place[:-1]:
        holder = holder[step]
    assert holder[place[-1]].startswith(f"Be kind.\n\n{HEADING}")
    assert holder[place[-1]].count(HEADING) == 1
    holder[place[-1]] = "Be kind."
    assert request == original


def test_a_request_without_the_tool_gets_no_guidance(inside_host: Host):
    deep_think.register(ctx := Context())
    request = host_request("chat_completions", "local", tool="terminal")

    ctx.middleware[0](request=request, api_mode="chat_completions")

    assert system_prompt(request) == "Be kind."


def test_a_newer_host_gets_sections_and_no_middleware(inside_host: Host):
    deep_think.register(ctx := NewerContext())
    openspec.register(ctx)

    assert ctx.sections["deep-think.guidance"].startswith(HEADING)
    assert "openspec-propose" in ctx.sections["openspec.skills"]
    assert not ctx.middleware


def test_the_trace_follows_the_active_profile(inside_host: Host):
    from hermes_constants import reset_hermes_home_override, set_hermes_home_override

    deep_think.register(ctx := Context())
    profile = inside_host.home / "profiles/work"
    token = set_hermes_home_override(profile)
    try:
        ctx.tools["deep_think"]({"thought": "Half an emoji: \ud83d"}, session_id="s1", task_id="t")
    finally:
        reset_hermes_home_override(token)

    assert thoughts(profile)[0]["thought"].startswith("Half an emoji: \ufffd")
    assert not trace(inside_host.home).exists()


def test_the_shared_switch_turns_it_off(inside_host: Host):
    inside_host.configure_reflect("[think]\nenabled = false")

    deep_think.register(ctx := Context())

    assert not ctx.tools and not ctx.middleware
