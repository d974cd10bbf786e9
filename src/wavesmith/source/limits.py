"""Past these, a source is refused. docs/source-language.md gives them too."""

MAX_DEPTH = 256  # of macros, repetitions and includes within each other
MAX_EXPANDED_LINES = 2_000_000
MAX_EXPANDED_CHARACTERS = 128 << 20
MAX_BYTES = 64 << 20  # in all sections together
MAX_SOURCE_BYTES = 256 << 20
MAX_ERRORS = 20  # that are reported
MAX_ERRORS_IN_EDITOR = 200
MAX_METADATA_DEPTH = 64
