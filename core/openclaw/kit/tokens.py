"""What a text or a picture costs in tokens, with no tokenizer."""

__all__ = ["IMAGE_TOKENS", "estimate_tokens"]

IMAGE_TOKENS = 1500


def estimate_tokens(text: str) -> int:
    """A quarter for each character, and a half for each further byte that it has in UTF-8."""
    further = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return (len(text) + 2 * further + 3) // 4
