"""Lists every tool call, with who caused it and who allowed it."""
