"""Lists, shows, exports, forks and deletes sessions. Its commands are in `cli`."""
