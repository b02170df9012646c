"""From texts to tokens with concepts."""
