# yaml-language-server: $schema=.clonegate/schema.json
# Every key is optional, and paths are written as in .gitignore. `clonegate config` checks this file.
# In CI the target branch's copy counts, so an edit takes effect once it is merged.
version: 1

# observe only logs, comment also posts, and block also fails on errors.
mode: MODE

# A pull or merge request with this label passes, and the summary says so.
waiver-label: clonegate-waived

# include: [src/]                 # if given, nothing else is read
# exclude: [build/, "*.gen.c"]    # never read
# index-only: [third_party/]      # compared with, but never gated
# boundaries: [services/*/]       # a copy out of one of these folders is no duplicate

# rules:                          # off, note, warning, error or default
#   duplicate: warning
# overrides:
#   - paths: [legacy/]
#     rules: {duplicate: note}

# duplicate:
#   min-tokens: 50
#   min-lines: 6
#   min-similarity: 0.9

# extensions: {.inc: c}
# max-comments: 30
