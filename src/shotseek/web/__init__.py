"""The web page and its API. They parse, call the library and present."""
