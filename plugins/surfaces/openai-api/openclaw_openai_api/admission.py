"""Turns a question into the owner's message, and hands it to the host."""

import hashlib
import json
import uuid
from collections.abc import Mapping
from typing import Any

from openclaw import Chat, Host, Message, OpenClawError, Options, Sender
from openclaw.services import ModelCatalog

from . import ID
from .errors import ApiError
from .files import save
from .question import LONGEST_NAME, Question
from .sessions import AGENT_HEADER, SESSION_HEADER, place
from .turns import RESULTS_ONLY, WISHES

MODEL_HEADER, KEY_HEADER = "x-openclaw-model", "idempotency-key"
CHOOSING_HEADERS = (SESSION_HEADER, AGENT_HEADER, MODEL_HEADER)


def read_headers(sent: Mapping[str, str]) -> dict[str, str]:
    headers = {}
    for name in (*CHOOSING_HEADERS, KEY_HEADER):
        value = sent.get(name, "").encode("latin-1").decode(errors="replace").strip()
        if len(value) > LONGEST_NAME:
            raise ApiError(f"The header {name} is too long. Keep to {LONGEST_NAME} characters.")
        if value:
            headers[name] = value
    return headers


def digest(body: Mapping[str, Any], headers: Mapping[str, str]) -> str:
    """The same for a request that differs only in whether it is streamed."""
    asked = {name: value for name, value in body.items() if not name.startswith("stream")}
    return hashlib.sha256(json.dumps([asked, headers], sort_keys=True).encode()).hexdigest()


def blank_message(question: Question, headers: Mapping[str, str]) -> Message:
    """Enough to have its key."""
    return Message(
        id=headers.get(KEY_HEADER) or uuid.uuid4().hex,
        chat=Chat(channel="api", id=question.family),
        sender=Sender(id="owner", role="owner"),
        vouched=True,
    )


async def admit(
    host: Host, blank: Message, question: Question, headers: Mapping[str, str]
) -> tuple[str, str]:
    """Its session's key and its turn's id; for a repeated Idempotency-Key, the first request's."""
    if KEY_HEADER in headers and (admission := await host.store.seen(blank)):
        message = await _first_copy(host, blank, question)
    else:
        admission = await host.receive(message := await _filled(host, blank, question, headers))
        if admission.status == "duplicate" and admission.turn_ids:
            message = await _first_copy(host, blank, question)
    if admission.turn_ids and message.options.session:
        return message.options.session, admission.turn_ids[0]
    raise ApiError(
        f"The message was not taken: {admission.reason.rstrip('.')}. See: openclaw trace",
        status=403 if admission.status in ("denied", "dropped") else 400,
        code=f"message_{admission.status}",
    )


async def _filled(
    host: Host, blank: Message, question: Question, headers: Mapping[str, str]
) -> Message:
    fresh = uuid.uuid5(uuid.NAMESPACE_OID, blank.id)
    where = await place(host, question, headers, str(fresh))
    if model := headers.get(MODEL_HEADER):
        await _require_model(host, model, where.agent)
    last, wishes = question.said[-1], question.wishes
    wishes.entries = tuple(where.entries)
    wishes.needs_history = bool(question.previous_turn) or any(
        entry.role == "tool" for entry in where.entries
    )
    options = Options(
        agent=where.agent,
        session=where.key,
        model=model,
        thinking=question.thinking,
        instructions="\n\n".join(text for text in question.instructions if text.strip()),
        deliver=False,
    )
    own = last.role == "user"
    return blank.model_copy(
        update={
            "text": last.text if own else RESULTS_ONLY,
            "attachments": tuple([await save(host, file) for file in last.files if own]),
            "options": options,
            "metadata": {ID: WISHES.dump_python(wishes, mode="json")},
        }
    )


async def _require_model(host: Host, model: str, agent: str) -> None:
    for catalog in host.services(ModelCatalog)[:1]:
        try:
            await catalog.resolve(model, agent)
        except OpenClawError as error:
            raise ApiError(f"{MODEL_HEADER}: {error}", code="model_not_found") from error


async def _first_copy(host: Host, blank: Message, question: Question) -> Message:
    for event in await host.store.events(kind="message.received", message_key=blank.key):
        first = Message.model_validate(event.data["message"])
        if first.metadata.get(ID, {}).get("digest") == question.wishes.digest:
            return first
    raise ApiError(
        "This Idempotency-Key was used for another request, or in a session that was deleted. "
        "Send a new key.",
        status=422,
        code="idempotency_key_reused",
    )
