"""What keeps a GPU busy. Only `cuda` needs a card: the rest runs, and is tested, on any device."""
