"""The `message` tool."""

import json
from typing import Any

from openclaw import (
    Chat,
    Context,
    Host,
    OpenClawError,
    Reply,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
    hookimpl,
)
from openclaw.kit.media import attach
from openclaw.services import Channels, Renderer

from .sending import delivery, facts, failure

WAIT_SECONDS = 15
TEXT = {"type": "string"}
SPELLINGS = {
    "to": "target",
    "text": "message",
    "caption": "message",
    "path": "media",
    "filePath": "media",
}
IDS = ("target", "messageId", "replyTo", "threadId")
SWITCHES = {"react": "reactions", "edit": "editMessage", "delete": "deleteMessage"}
"""The key under a channel's `actions` for each action; for the rest it is `sendMessage`."""
Json = dict[str, Any]


def _respelt(arguments: Json) -> Json:
    """Models fill in what they mean to leave out."""
    arguments = {SPELLINGS.get(k, k): v for k, v in arguments.items() if v not in ("", [])}
    if files := arguments.pop("attachments", None):
        arguments["media"] = [*map(_source, files if isinstance(files, list) else [files])]
    if isinstance(arguments.get("media"), str):
        arguments["media"] = [arguments["media"]]
    if isinstance(arguments.get("targets"), list):
        arguments["targets"] = [str(target) for target in arguments["targets"]]
    return arguments | {key: str(arguments[key]) for key in IDS if key in arguments}


def _source(file: Any) -> Any:
    keys = ("media", "path", "url") if isinstance(file, dict) else ()
    return next((file[key] for key in keys if key in file), file)


MESSAGE = Tool(
    name="message",
    description="Send, react to, edit or delete a chat message. Your answer is sent anyway.",
    group="messaging",
    rare=True,
    repeatable=True,  # a send has the call's id as its key in the outbox
    prepare=_respelt,
    parameters={
        "type": "object",
        "required": ["action"],
        "additionalProperties": False,
        "properties": {
            "action": {"enum": ["send", "broadcast", "react", "edit", "delete"]},
            "target": TEXT | {"description": "Chat id; default this chat"},
            "targets": {"type": "array", "items": TEXT},
            "media": {"type": "array", "items": TEXT, "description": "Paths or URLs"},
            **dict.fromkeys(("message", "channel", "accountId", "threadId", "replyTo"), TEXT),
            **dict.fromkeys(("messageId", "emoji"), TEXT),
            **{name: {"type": "boolean"} for name in ("asVoice", "silent", "dryRun")},
        },
    },
)


@hookimpl
async def build_context(host: Host) -> Context | None:
    has_accounts = any(channels.status() for channels in host.services(Channels))
    return Context(tools=(MESSAGE,)) if has_accounts else None


@hookimpl
async def run_tool(turn: Turn, call: ToolCall, host: Host) -> ToolResult | None:
    if call.name != "message":
        return None
    asked = call.arguments
    chats = [
        _chat(host, turn, asked, target) for target in asked.get("targets") or [asked.get("target")]
    ]
    for chat in chats:
        _require_allowed(host, asked["action"], chat)
    if asked.get("dryRun"):
        results: list[Json] = [facts(chat, "dry run") for chat in chats]
    elif asked["action"] in ("send", "broadcast"):
        results = [
            await _send(host, turn, asked, chat, f"{turn.id}-{call.id}-{n}")
            for n, chat in enumerate(chats)
        ]
    elif len(chats) > 1:
        raise OpenClawError(
            f"A message id holds in one chat. Give one `target` to {asked['action']}."
        )
    else:
        await _change(host, turn, asked, chats[0])
        results = [{"status": "done"}]
    failed = any(result["status"] == "failed" for result in results)
    text = "\n".join(json.dumps(result, ensure_ascii=False) for result in results)
    return ToolResult(text=text, details={"results": results}, is_error=failed)


def _chat(host: Host, turn: Turn, asked: Json, target: str | None) -> Chat:
    channels, here = host.service(Channels), turn.message.chat
    stays = bool(channels.capabilities(here)) and asked.get("channel", here.channel) == here.channel
    account = asked.get("accountId", here.account if stays else None)
    if target is None and not (stays and account == here.account):
        raise OpenClawError("Give the `target`: the id of the chat to send to.")
    if target is None:
        return here.model_copy(update={"thread": asked.get("threadId", here.thread)})
    channel = here.channel if stays else asked.get("channel")
    return channels.address(channel, target, account=account, thread=asked.get("threadId"))


def _require_allowed(host: Host, action: str, chat: Chat) -> None:
    key = SWITCHES.get(action, "sendMessage")
    if host.config.for_account(chat.channel, chat.account).get("actions", {}).get(key) is False:
        raise OpenClawError(f"The owner has switched this off: actions.{key} of {chat.channel}.")


async def _send(host: Host, turn: Turn, asked: Json, chat: Chat, key: str) -> Json:
    try:
        files = [await attach(host, turn, source, chat=chat) for source in asked.get("media", ())]
        reply = Reply(
            text=asked.get("message", ""),
            attachments=tuple(
                f.model_copy(update={"voice": asked.get("asVoice", False)}) for f in files
            ),
            reply_to=asked.get("replyTo"),
            silent=asked.get("silent", False),
        )
        return await delivery(host, await host.send(chat, reply, turn=turn, key=key), WAIT_SECONDS)
    except OpenClawError as error:
        return failure(chat, str(error))


async def _change(host: Host, turn: Turn, asked: Json, chat: Chat) -> None:
    action = asked["action"]
    own = turn.message.id if action == "react" and chat.key == turn.message.chat.key else None
    if not (message_id := asked.get("messageId", own)):
        raise OpenClawError(f"Give the `messageId` of the message to {action}.")
    if action == "edit":
        reply = await host.format_reply(turn, Reply(text=asked.get("message", "")))
        if len(parts := await host.service(Renderer).render(reply, chat)) != 1 or not reply.text:
            raise OpenClawError("Give the new text as `message`. It must fit one message.")
    async with host.service(Channels).use(chat) as adapter:
        if action == "edit":
            await adapter.edit(message_id, parts[0])
        elif action == "react":
            await adapter.react(chat, message_id, asked.get("emoji", ""))
        else:
            await adapter.delete(chat, message_id)
