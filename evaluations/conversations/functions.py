"""Reads calls and results. Functions that a provider runs itself get names and shapes that any provider could have."""

from collections import Counter
from typing import Any

from evaluations.conversations.blocks import as_list, as_text, member, picture, read_content, read_result, type_of
from evaluations.conversations.turns import ASSISTANT, Call, Content, Message, Passage, Result, Turn

_CALLS = (
    *("function_call", "custom_tool_call", "tool_use", "tool_call", "tool-call", "mcp_tool_use", "server_tool_use"),
    "server_tool_call",
)
_RESULTS = (
    *("tool_result", "tool-result", "tool_call_response", "server_tool_call_response"),
    *("tool_search_output", "program_output"),
)
# Members of a call or a result that say how its provider handled it.
_HANDLING = ("type", "id", "call_id", "status", "execution", "caller", "created_by", "stop_reason", "fingerprint")
# OpenAI's calls that the caller carries out, by the name that Anthropic's have or one as plain.
_ACTIONS = {"computer_call": "computer", "local_shell_call": "bash", "shell_call": "bash", "apply_patch_call": "edit"}
_SERVER_NAMES = {"bash_code_execution": "bash", "text_editor_code_execution": "edit"}


def read_function(item: Any, left_out: Counter[str]) -> Turn | None:
    """Read an item or block that is a call or a result. None if it is neither."""
    kind = type_of(item)
    if kind in _CALLS:
        return read_call(item)
    if kind in _RESULTS or kind.endswith(("_call_output", "_tool_result")):
        return _read_result(item, kind, left_out)
    if kind in _ACTIONS:
        action = member(item, "action", "actions", "operation")
        if kind == "computer_call" and isinstance(action, dict):
            action = {"action" if name == "type" else name: value for name, value in action.items()}
        return Call(_ACTIONS[kind], as_text(_filled(action)), _call_id(item))
    if call := member(item, "functionCall", "function_call") if not kind else None:
        return read_call(call)
    if result := member(item, "functionResponse", "function_response"):
        return Result(read_result(member(result, "response"), left_out), _call_id(result), _name(result))
    return _read_built_in(item, kind, left_out)


def read_call(call: Any) -> Call:
    inner = member(call, "function", "custom", "server_tool_call")
    named = inner if isinstance(inner, dict) else call
    name = inner if isinstance(inner, str) else _name(named)
    if type_of(call) == "server_tool_use":
        name = _SERVER_NAMES.get(name, name)
    return Call(name, as_text(member(named, "arguments", "input", "args")), _call_id(call))


def read_answer(message: dict[str, Any], left_out: Counter[str]) -> Result:
    """Read a message whose role is "tool" or "function"."""
    failed = message.get("is_error") is True or message.get("status") == "error"
    call_id = as_text(member(message, "tool_call_id", "tool_use_id", "call_id"))
    return Result(read_result(message.get("content"), left_out, failed), call_id, _name(message))


def _name(item: Any) -> str:
    return as_text(member(item, "name", "toolName"))


def _call_id(item: Any) -> str:
    return as_text(member(item, "call_id", "tool_use_id", "tool_call_id", "toolCallId", "id"))


def _filled(value: Any) -> Any:
    return {name: each for name, each in value.items() if each is not None} if isinstance(value, dict) else value


def _own_members(item: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in _filled(item).items() if name not in _HANDLING and "encrypted" not in name}


def _read_result(item: dict[str, Any], kind: str, left_out: Counter[str]) -> Result:
    value = member(item, "output", "content", "response", "result", "server_tool_call_response", "tools")
    failed = item.get("is_error") is True or item.get("status") == "failed"
    inner = type_of(value) if kind.endswith("_tool_result") else ""
    if inner.endswith("_error"):
        value, failed = member(value, "error_message", "error_code"), True
    elif inner == "web_fetch_result":
        return Result(read_content(value.get("content"), left_out), _call_id(item))
    elif inner.endswith("code_execution_result"):
        return Result(_printed([value], left_out), _call_id(item))
    elif kind == "shell_call_output" and isinstance(value, list):
        return Result(_printed(value, left_out), _call_id(item))
    elif inner:
        value = member(value, "text") or _own_members(value)
    return Result(read_result(value, left_out, failed), _call_id(item))


def _printed(runs: list[Any], left_out: Counter[str]) -> tuple[Content, ...]:
    """What programs printed, and the files that they made."""
    words = [as_text(member(run, name)) for run in runs for name in ("stdout", "stderr")]
    outcomes = [member(run, "outcome") or run for run in runs]
    failed = any(member(each, "return_code", "exit_code") or type_of(each) == "timeout" for each in outcomes)
    files = (piece for run in runs for piece in read_content(member(run, "content"), left_out))
    return (*read_result("\n".join(filter(None, words)), left_out, failed), *files)


def _read_built_in(item: Any, kind: str, left_out: Counter[str]) -> Turn | None:
    """Read an item of OpenAI's Responses that holds both a call and its result."""
    result: tuple[Content, ...]
    arguments: Any
    name = kind.removesuffix("_call")
    match kind:
        case "image_generation_call" if item.get("result"):
            return Message(ASSISTANT, (picture(as_text(item["result"]), encoded=True),))
        case "image_generation_call":
            arguments, result = {}, ()
        case "web_search_call":
            action = item.get("action")
            name = "web_fetch" if type_of(action) == "open_page" else name
            arguments = _query(action) | _filled({each: member(action, each) for each in ("url", "pattern")})
            result = tuple(Passage("", as_text(member(each, "url"))) for each in as_list(member(action, "sources")))
            result = read_content(item.get("results"), left_out) or result
        case "file_search_call":
            found, arguments = as_list(item.get("results")), _query(item)
            result = tuple(Passage(as_text(member(each, "text")), as_text(member(each, "filename"))) for each in found)
        case "code_interpreter_call":
            name, arguments = "code_execution", {"code": item.get("code")}
            result = read_content(item.get("outputs"), left_out)
        case "mcp_call":
            name, arguments = _name(item), item.get("arguments")
            result = read_result(member(item, "error", "output"), left_out, bool(item.get("error")))
        case "mcp_approval_request":
            return Call(
                "ask_approval", as_text({"function": _name(item), "arguments": item.get("arguments")}), _call_id(item)
            )
        case "mcp_approval_response":
            verdict = ("Approved." if item.get("approve") else "Refused.", as_text(item.get("reason")))
            return Result(verdict, as_text(item.get("approval_request_id")))
        case "program" | "tool_search_call" | "clock_call" | "video_read_call" | "video_metadata_call":
            arguments = item["arguments"] if "arguments" in item else _own_members(item)
            return Call("code_execution" if kind == "program" else name, as_text(arguments), _call_id(item))
        case _:
            return None
    if item.get("status") == "failed" and not item.get("error"):
        result = ("Error", *result)
    return Call(name, as_text(arguments), _call_id(item), result)


def _query(search: Any) -> dict[str, Any]:
    queries = as_list(member(search, "queries") or member(search, "query"))
    return {"query": queries if queries[1:] else queries[0]} if queries else {}
