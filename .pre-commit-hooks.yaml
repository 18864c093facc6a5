- &hook
  id: clonegate
  name: clonegate
  description: Checks the staged Java and C for copied code. It is compiled on first use, which takes minutes.
  entry: clonegate check --staged
  language: rust
  files: \.(c|h|java)$
  pass_filenames: false

- <<: *hook
  id: clonegate-system
  description: The same, with the clonegate that is installed.
  language: system
