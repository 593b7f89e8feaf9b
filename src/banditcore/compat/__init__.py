"""Drop-in replacements for the linear policies of other libraries, and wrappers for their tools.

Each module has its library's names, arguments and results. All but `river` work without it.
"""
