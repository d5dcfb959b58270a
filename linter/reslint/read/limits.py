"""How much input is read. The limits lie well above real use: see docs/reference/input.md."""

#: One file, or standard input.
MAX_BYTES = 128 * 2**20
#: Mappings and lists inside one another. Rules walk them recursively.
MAX_DEPTH = 100
#: Values that the aliases of one input may copy.
MAX_ALIASED_VALUES = 500_000
#: An aliased string counts as one more value for each so many characters.
CHARACTERS_PER_VALUE = 64
#: Broken documents in one input, after which the rest is not read.
MAX_ERRORS = 100

PAST_THE_SIZE = f"larger than the limit of {MAX_BYTES // 2**20} MiB"
TOO_LARGE = f"{PAST_THE_SIZE}; check it in parts"
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY_ALIASES = f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values"
TOO_MANY_ERRORS = f"stopped reading at the limit of {MAX_ERRORS} broken documents"
