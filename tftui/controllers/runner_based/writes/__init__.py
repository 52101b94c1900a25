"""What each action sends, when it is refused, and what follows from it."""
