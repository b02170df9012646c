"""One module for each entry of `catalog.METHODS`. Its `attribute` weighs each word of a text."""
