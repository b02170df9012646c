"""One file that holds an installation: its database, stored files and secret key."""
