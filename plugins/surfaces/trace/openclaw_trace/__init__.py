"""Shows one message's way through the twelve stages."""
