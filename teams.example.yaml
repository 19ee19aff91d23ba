# A plan for the sample project in fixtures/shop. examples/demo.sh runs it on a copy.
goal: Rename total() to subtotal()
verify: python3 -m unittest -q        # must pass on the merged tree before it lands

members:
  # This member and the next are each broken alone. They are right together, so they land together.
  - name: pricing
    scope: shop/pricing.py
    run: perl -pi -e 's/\btotal\(/subtotal(/g' {files}

  - name: callers
    scope: ["**/*.py", "!shop/pricing.py"]
    split: 2                          # callers-1 and callers-2, each in a worktree of its own
    run: perl -pi -e 's/\btotal\(/subtotal(/g' {files}

  - name: changes
    scope: CHANGES.md
    depends_on: [pricing, callers]    # starts from their merged work
    run: echo '- `total()` is now `subtotal()`.' >> CHANGES.md

  # A coding agent takes an instruction in place of `run`:
  # - name: docs
  #   agent: claude
  #   scope: shop/
  #   instruction: Give every public function a docstring.
