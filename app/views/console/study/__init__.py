"""Studies in the console: the form, and the window in which trials are made and rated."""
