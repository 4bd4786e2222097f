"""What fits into one message."""

from dataclasses import dataclass, field

from openclaw.services import Capabilities, Dialect, MarkupNode

from .document import Path, Run, tree_of

PLAIN = Dialect()


@dataclass
class Budget:
    capabilities: Capabilities
    dialect: Dialect
    _affordable: dict[tuple[tuple[str, str], ...], bool] = field(default_factory=dict)

    def fits(self, message: MarkupNode, limit: int | None = None) -> bool:
        limit = self.capabilities.limit if limit is None else limit
        if self.capabilities.length(PLAIN.write(message)) > limit:  # no dialect shows more
            return False
        written = self.dialect.write(message)
        if self.capabilities.counts_markup and self.capabilities.length(written) > limit:
            return False
        return self.dialect.allows(message, written)

    def affords(self, path: Path) -> bool:
        """Whether this formatting, which each message must repeat, leaves half of it for text."""
        key = tuple((span.kind, span.value) for span in path)
        if key not in self._affordable:
            text = "".join(value for kind, value in key if kind in ("item", "table")) + "x"
            sample = tree_of([Run(text, tuple(span for span in path if span.kind != "item"))])
            self._affordable[key] = self.fits(sample, self.capabilities.limit // 2)
        return self._affordable[key]
