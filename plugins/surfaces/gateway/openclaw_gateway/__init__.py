"""The server. It has no hooks: `openclaw gateway` hands it to the host that it opens."""
