"""The Python interface, for notebooks and scripts.

`import studyplatform` loads these modules, and so does every command. So they import Django,
pandas and the other packages only inside the functions that use them.
"""
