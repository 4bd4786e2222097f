"""What model calls have used."""

from pydantic import BaseModel


class Tally(BaseModel):
    calls: int = 0
    failed: int = 0
    estimated: int = 0
    """Calls whose tokens no provider reported."""
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    usd: float = 0
    unpriced: int = 0
    """Those of the tokens that `usd` leaves out, since their price is not known."""

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: amount + vars(other)[name] for name, amount in vars(self).items()})
