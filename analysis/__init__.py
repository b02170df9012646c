"""Users' tables in; statistics and tables out. Usable from a notebook, without Django or torch."""
