"""The images and recordings that a table names: finding, cleaning, storing and sending them."""
