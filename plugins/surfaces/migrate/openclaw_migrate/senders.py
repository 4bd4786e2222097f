"""Imports the senders whom pairing had let in."""

from collections.abc import Iterator
from functools import partial

from openclaw import OpenClawError
from openclaw.kit.chats import account_id, single_senders

from .move import Move
from .original.shapes import a_list, a_text, read_json
from .report import AGAIN

SUFFIX, TABLE = "-allowFrom.json", "channel_pairing_allow_entries"


async def import_senders(move: Move) -> None:
    guests = []
    for channel, account, entry in dict.fromkeys(_approved(move)):
        what = f"{channel} sender {entry}"
        if not (id := "".join(single_senders([entry])).removeprefix(f"{channel}:")):
            remedy = f"If you mean it, add it to channels.{channel}.allowFrom."
            move.report.leave(what, "It does not name one sender for good.", remedy)
            continue
        sender = {"channel": channel, "account": account, "id": id}
        try:
            bring = partial(move.hand_over, "sender", "access", sender)
            if await move.once("senders", f"{channel}:{account}:{id}", bring):
                guests.append(f"{channel}:{id}")
        except OpenClawError as error:
            move.report.leave(what, "It was refused.", str(error))
    _advise_on_owners(move, guests)


def _approved(move: Move) -> Iterator[tuple[str, str, str]]:
    rows, has_table = [], True
    with move.report.reading("The approved senders"):
        has_table = bool(move.state.columns(TABLE))
        rows = move.state.rows(TABLE, columns="channel_key, account_id, entry")
    for row in rows:
        yield row["channel_key"], account_id(row["account_id"]), row["entry"]
    for path in sorted((move.source / "credentials").glob(f"*{SUFFIX}")):
        if has_table or move.state.is_lost:
            why = "Beside the database it is stale, and may name someone who was since shut out."
            remedy = f"If it is right, have the original's `doctor --fix` take it in, {AGAIN}"
            move.report.leave(str(path), why, remedy)
            continue
        name = path.name.removesuffix(SUFFIX)
        known = [one for one in move.config.get("channels", {}) if f"{name}-".startswith(f"{one}-")]
        channel = max(known, key=len, default=name.partition("-")[0])
        account = account_id(name[len(channel) + 1 :] or "default")
        with move.report.reading(path):
            for entry in a_list(read_json(path).get("allowFrom")):
                if type(entry) in (str, int) and str(entry).strip():
                    yield channel, account, a_text(str(entry))


def _advise_on_owners(move: Move, guests: list[str]) -> None:
    if move.config.get("commands.ownerAllowFrom"):
        return
    listed = move.listed_senders()
    if len(listed) > 1:
        state = f"All {len(listed)} senders in your channels' allowFrom count as the owner here"
    elif guests and not listed:
        state = "Approved senders come in as guests, and the config names no owner"
    else:
        return
    move.report.note(
        f"{state}. Name yourself, as in: "
        f"openclaw config set commands.ownerAllowFrom '[\"{(listed or guests)[0]}\"]'"
    )
