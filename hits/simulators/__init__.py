"""Local stand-ins for the recruiters, written from their published specifications."""
