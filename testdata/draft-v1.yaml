# Edit, add or delete comments, then run `rbtr-ci draft show` or `rbtr-ci draft post`.
# A comment goes where its quote is. Written as ba60f0ad9423
version: 1
summary: |-
  - auth.py: Renames a function.
  - calc.py: Changes the arithmetic.
comments:
- path: app.py
  line: 1
  severity: blocker
  category: correctness
  title: '`verify` was removed but is still used here'
  body: 'This change removes it from `auth.py`. It seems to be `validate` now: update this use.'
  quote: from auth import verify
  related:
  - path: auth.py
    line: 1
    side: base
  rule: dangling-reference
  source: check
  evidence: confirmed
  confidence: 1.0
  fingerprint: fb8f9c4ebd0af381
- path: calc.py
  line: 2
  severity: blocker
  category: correctness
  title: Subtracts instead of adding
  body: add(1, 2) gives -1.
  quote: '    return a - b'
  suggestion: '    return a + b'
  rule: correctness
  source: model
  evidence: confirmed
  confidence: 0.9
  fingerprint: 9b9dea49d277073e
- path: calc.py
  line: 1
  end_line: 2
  side: base
  severity: minor
  category: docs
  title: The old behaviour is still documented
  body: |-
    The manual says that it adds.

    Update it.
  quote: |-
    def add(a, b):
        return a + b
  rule: docs
  source: model
  evidence: confirmed
  confidence: 0.9
  fingerprint: 9183b79953cf6b72
target:
  name: base..head
  base: 0fa80ca0bececc2ca82cd3899ad59d78b93e5d89
  merge_base: 0fa80ca0bececc2ca82cd3899ad59d78b93e5d89
  head: 7ed539cd4b1ddea86afea79835af830bde196130
fail_on: blocker
model: endpoint/fake
dropped:
- path: calc.py
  title: A comment with a wrong quote
  reason: the quote was not found in the file
files:
- path: auth.py
  status: reviewed
  reason: null
- path: calc.py
  status: reviewed
  reason: null
- path: uv.lock
  status: excluded
  reason: lock file
usage:
  requests: 6
  input_tokens: 13459
  cached_tokens: 0
  output_tokens: 300
  cost_usd: null
