"""Helpers for plugin authors. They ship beside the core, which never imports them."""
