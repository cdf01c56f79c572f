format: jb-book
root: book/index
parts:
  - caption: The result
    chapters:
      - file: book/data
      - file: book/one-step
      - file: book/features
      - file: book/generalisation
      - file: book/variations
      - file: book/playground
  - caption: The theorem, tested
    chapters:
      - file: book/theorem
      - file: book/proof
      - file: book/replication
  - caption: Beyond the paper
    chapters:
      - file: book/stalls
      - file: book/phases
      - file: book/delay
      - file: book/forever
  - caption: Appendices
    chapters:
      - file: book/computation
      - file: book/api
      - file: book/references
