"""Every size and time limit. docs/limits.md is made from the headings and comments here."""

KIB = 1024
MIB = 1024 * KIB

# Files

#: An adapter or a `_site.json`. Past it: `adapter_schema_invalid` or `adapter_metadata_invalid`.
ADAPTER_BYTES = 256 * KIB
#: An eval, argument, cookie or rules file, or standard input. Past it: the file is refused.
USER_FILE_BYTES = 16 * MIB
#: A HAR file. Past it: `invalid_input`.
HAR_BYTES = 256 * MIB
#: Nesting in a YAML file. Past it: the file is refused.
YAML_DEPTH = 64
#: Nodes that YAML aliases repeat. Past it: the file is refused.
YAML_NODES = 100_000
#: The repeated nodes times the size of the file. Past it: the file is refused.
YAML_ALIAS_BYTES = 256 * MIB
#: Nesting of steps in `if`, `each` and `parallel`. Past it: `adapter_schema_invalid`.
STEP_NESTING = 10

# Requests and programs

#: A response, after decompression. Past it: `response_too_large`.
RESPONSE_BYTES = 64 * MIB
#: A program's output. Past it: `response_too_large`.
PROCESS_OUTPUT_BYTES = 64 * MIB
#: All the responses and output of one call. Past it: `response_too_large`.
CALL_BYTES = 256 * MIB
#: A downloaded file. Past it: `response_too_large`.
DOWNLOAD_BYTES = 16 * 1024 * MIB
#: A request with no `timeout` of its own. Past it: `network_error`.
REQUEST_SECONDS = 30
#: A program with no `timeout` of its own. Past it: it is stopped, and the call fails.
PROCESS_SECONDS = 30
#: A download. Past it: `network_error`.
DOWNLOAD_SECONDS = 3600
#: Fetching a collection. Past it: it is stopped, and the command fails.
GIT_SECONDS = 600
#: The wait before a retry. Past it: the failure is reported instead.
RETRY_WAIT_SECONDS = 60
#: Redirects of one request. Past it: `network_error`.
REDIRECTS = 10
#: Requests that one step makes. Past it: `limit_exceeded`.
FAN_OUT = 10_000
#: Requests of one step at a time. Past it: the rest wait.
CONCURRENCY = 64
#: The `max` of `each`, and the pages of `paginate`. Past it: `limit_exceeded`.
LOOP_PASSES = 10_000
#: Pages in a row that have no new rows and still lead on. Past it: `contract_drift`.
BARREN_PAGES = 50

# Data and expressions

#: Values in a JSON response, counted as its `,`, `[` and `{`, or in a list or mapping that `set` builds. Past
#: it: `limit_exceeded`.
JSON_VALUES = 8_000_000
#: Tags in a page, feed or XML document, counted as its `<`. Past it: `limit_exceeded`.
MARKUP_TAGS = 4_000_000
#: Nesting in XML. JSON is read at least this deep, and a deeper page is flattened as in a browser. Past it:
#: `limit_exceeded`.
DATA_DEPTH = 200
#: Rows that a step gives, or that `append` gathers. Past it: `limit_exceeded`.
ROWS = 5_000_000
#: Rows given to `map`, if none has any key that it reads. Past it: `contract_drift`, even with drift allowed.
BLANK_ROWS = 1_000_000
#: Rows times columns, in `map`, `split_text` and CSV. Past it: `limit_exceeded`.
CELLS = 20_000_000
#: Characters that one template or column gives, over all rows. Past it: `limit_exceeded`.
TEXT_CHARACTERS = 256_000_000
#: An expression or a regular expression, for each batch of rows. Past it: `limit_exceeded`.
EXPRESSION_SECONDS = 5
#: The memory that an expression uses. Past it: `limit_exceeded`.
EXPRESSION_BYTES = 512 * MIB

# Repairs and checks

#: A call that `repair`, `heal`, `accept` or `check` makes. Past it: `network_error`.
REPAIR_SECONDS = 90
#: The `--timeout` of those commands. Past it: `invalid_input`.
LONGEST_REPAIR_SECONDS = 300
#: Requests with which `heal` looks for a moved endpoint or a renamed parameter. A path that nothing names
#: takes up to 30 guesses and 18 of the site's pages, and each parameter about 8. Past it: it stops looking.
PROBES = 100
#: The pause between those requests.
PROBE_PAUSE_SECONDS = 0.2
#: Rounds that `heal` gives an agent or a model. Past it: it stops as `out_of_rounds`.
AGENT_ROUNDS = 3
#: All those rounds, unless `--agent-timeout` is given. Past it: it stops as `timeout`.
AGENT_SECONDS = 900
#: The brief for an agent or a model. Past it: its samples are shortened.
BRIEF_BYTES = 24_000
#: Requests that a model may ask for in one repair. Past it: they are not sent.
MODEL_LOOK_UPS = 4
#: Tokens in one answer of a model. Past it: the repair stops as `cut_off`.
MODEL_ANSWER_TOKENS = 8000
#: Tokens in all the prompts and answers of one repair. Past it: the repair stops as `out_of_tokens`.
MODEL_TOKENS = 120_000
#: Hosts that `check` calls at a time. Past it: the rest wait.
LANES_AT_ONCE = 8

# What is kept

#: Sets of arguments in a command's memory. Past it: the oldest is forgotten.
MEMORY_ARGUMENT_SETS = 32
#: Good runs that memory keeps for `heal`. Past it: the oldest is forgotten.
MEMORY_SNAPSHOTS = 4
#: Each of those runs. Past it: only the first rows are kept.
MEMORY_SNAPSHOT_BYTES = 8 * MIB
#: A response in the cache of `fetch`. Past it: it is not cached.
CACHE_ENTRY_BYTES = 10 * MIB
#: The whole cache. Past it: the oldest entries go.
CACHE_BYTES = 256 * MIB
#: Recorded runs. Past it: nothing more is recorded until `unicli runs prune`.
RUNS_BYTES = 2048 * MIB
#: Checks in a command's history. Past it: the oldest is forgotten.
CHECKS_KEPT = 30
#: Commands in the history of checks. Past it: the rest are forgotten.
COMMANDS_KEPT = 10_000
