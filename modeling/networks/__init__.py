"""The networks, one to a module, and the pieces that they share. Everything here needs torch."""
