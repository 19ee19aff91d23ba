# Both members add discount() to fixtures/shop, in different places. Git merges that without a word,
# the tests pass, and the second definition silently replaces the first.
goal: Add discounts
verify: python3 -m unittest -q

members:
  - name: coupons
    scope: shop/pricing.py
    run: |
      perl -pi -e 'print "def discount(amount: int, coupon: int) -> int:\n    return amount - coupon\n\n\n" if /^def tax/' {files}

  - name: loyalty
    scope: shop/pricing.py
    run: |
      printf '\n\ndef discount(amount: int, years: int) -> int:\n    return amount * (100 - years) // 100\n' >> shop/pricing.py
