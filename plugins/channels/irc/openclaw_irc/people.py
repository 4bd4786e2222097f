"""Who a person is, and under which nick they can be reached now."""

from openclaw import DeliveryError, Sender
from openclaw.services import Account

from .line import Line
from .names import ACCOUNT_PREFIX, MASK, NICK
from .session import Session

TRUST_SECONDS = 10
"""How long one WHOIS stands for the lines of an answer."""


def sender_of(line: Line) -> Sender:
    """A nick is anyone's for the taking, so it is only the name."""
    account = line.tags.get("account", "*") or "*"
    return Sender(
        id=line.source if account == "*" else ACCOUNT_PREFIX + account,
        aliases=() if account == "*" else (line.source,),
        name=line.nick,
        is_bot="bot" in line.tags or "draft/bot" in line.tags,
    )


class People:
    def __init__(self, account: Account, session: Session) -> None:
        self._account, self._session = account, session
        self._proved: dict[str, tuple[str, float]] = {}

    async def heard(self, sender: Sender) -> None:
        """A mask holds its nick, but an account does not."""
        self._proved.pop(sender.id, None)
        await self._note_nick(sender.id, sender.name)

    async def nick_of(self, identity: str) -> str:
        """The server must confirm it, or a private answer would go to whoever took the nick."""
        now = self._account.host.now()
        self._proved = {who: proof for who, proof in self._proved.items() if proof[1] > now}
        if identity in self._proved:
            return self._proved[identity][0]
        for nick in await self._candidates(identity):
            if identity in await self._identities(nick):
                self._proved[identity] = nick, now + TRUST_SECONDS
                await self._note_nick(identity, nick)  # or it expires for one who only listens
                return nick
        raise DeliveryError(f"{identity} is not on IRC now. It waits for them.", kind="retry")

    async def _note_nick(self, identity: str, nick: str) -> None:
        if identity.startswith(ACCOUNT_PREFIX):
            await self._account.remember(f"nick.1:{identity}", nick, days=90)

    async def _candidates(self, identity: str) -> list[str]:
        if mask := MASK.fullmatch(identity):
            return [mask["nick"]]
        nicks = await self._account.recall(f"nick.1:{identity}"), identity.partition("/")[2]
        return [nick for nick in dict.fromkeys(nicks) if nick and NICK.fullmatch(nick)]

    async def _identities(self, nick: str) -> list[str]:
        found = []
        for line in await self._session.ask("WHOIS", nick):
            match line.command, line.params:
                case "311", (_, spelt, user, host, *_):
                    found.append(f"{spelt}!{user}@{host}")
                case "330", (_, _, account, _):
                    found.append(ACCOUNT_PREFIX + account)
        return found
