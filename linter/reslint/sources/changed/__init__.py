"""Which releases a change touches, and what they were at an earlier commit."""
