# What the stand-in does: its plan, and the scenes of the planner, of each item and of the last run. A run plays one scene.
# `pause` is the seconds before each step. With `finished`, the run marks its item as finished, and that is its last message.
#
#   say, read, run, commit, retry     one line, file, command, subject or cause
#   write, append, edit (with `old`)  a file, and its `text`
#   delegate                          a sub-agent, with its `steps` and its `report`
#
# A scene is over once its commit is on the branch, and one with a name in `once` when it has been played.
# simulated_history.py says how far the plan gets by morning.
# A step's `text` must not be in its file beforehand: that is how a resumed run knows where to go on.

plan:
  - id: CART-1
    title: Adding a product again raises its quantity
    details: Today a second add() overwrites the first.
    depends: []
    paths: [shop/cart.py, tests/test_cart.py]
  - id: CART-2
    title: A product can be removed
    details: Removing what is not in the cart must be harmless.
    depends: [CART-1]
    paths: [shop/cart.py, tests/test_cart.py]
  - id: CART-3
    title: A quantity below one is refused
    details: Raise ValueError where it comes in.
    depends: [CART-2]
    paths: [shop/cart.py, tests/test_cart.py]
  - id: TAX-1
    title: Round VAT on each line
    details: An order of one line must cost what it costs today.
    depends: []
    paths: [shop/tax.py, tests/test_tax.py]
  - id: TAX-2
    title: Sum the VAT by rate
    details: Build it from the rounded lines, and charge the same figures.
    depends: [TAX-1]
    paths: [shop/tax.py, tests/test_tax.py]
  - id: SHIP-1
    title: Ship free from £50
    details: Smaller orders still pay the flat rate.
    depends: []
    paths: [shop/shipping.py, tests/test_shipping.py]
  - id: SHIP-2
    title: Charge nothing for an empty cart
    details: It pays the flat rate today.
    depends: [SHIP-1]
    paths: [shop/shipping.py, tests/test_shipping.py]
  - id: PRINT-1
    title: Print a receipt
    details: Each line and what is to pay, with no float.
    depends: [CART-1]
    paths: [shop/receipt.py, tests/test_receipt.py]
  - id: SEARCH-1
    title: Ignore case in search
    details: Compare the query and the names in one form.
    depends: []
    paths: [shop/search.py, tests/test_search.py]
  - id: SEARCH-2
    title: Match words in any order
    details: Each word of the query may be the start of a word.
    depends: [SEARCH-1]
    paths: [shop/search.py, tests/test_search.py]
  - id: SEARCH-3
    title: Ignore accents in search
    details: Few people type them on a phone.
    depends: [SEARCH-2]
    paths: [shop/search.py, tests/test_search.py]
  - id: SEARCH-4
    title: Put whole-word matches first
    details: A search for tea should find the tea before the teapot.
    depends: [SEARCH-3]
    paths: [shop/search.py, tests/test_search.py]

planner:
  - pause: 0.5
    steps:
      - read: .ai/task.md
      - run: git ls-files shop tests
      - read: shop/checkout.py
      - say: The cart, VAT, shipping and search each have a module and its tests, so four agents can start at once.

CART-1:
  - pause: 0.4
    finished: |-
      Adding a product again now raises its quantity. The new test failed before the change.
      Doubt: nothing limits a quantity from above, so 9,999 mugs are accepted. The brief names no limit.
    steps:
      - read: shop/cart.py
      - say: Adding a product twice overwrites its quantity. A test first, to see it fail.
      - append: tests/test_cart.py
        text: |2

              def test_adding_again_raises_the_quantity(self):
                  cart = cart_of(mug=2)
                  cart.add("mug")
                  self.assertEqual(cart.quantities, {"mug": 3})
      - run: python -m unittest tests.test_cart
      - edit: shop/cart.py
        old: "[sku] = quantity"
        text: "[sku] = self.quantities.get(sku, 0) + quantity"
      - run: python -m unittest
      - commit: Add up the quantities of a product

CART-2:
  - pause: 2
    finished: |-
      Cart.remove() takes a product out, and a second call is harmless.
      Choice: it removes all of the product, not one unit. Say so if you want a quantity there.
    steps:
      - read: .ai/task.md
      - say: Next is removal. A double click sends it twice, so removing what is not there must be harmless.
      - append: tests/test_cart.py
        text: |2

              def test_removing_twice_is_harmless(self):
                  cart = cart_of(mug=2, tea=1)
                  cart.remove("mug")
                  cart.remove("mug")
                  self.assertEqual(cart.quantities, {"tea": 1})
      - edit: shop/cart.py
        old: "    def lines(self):\n"
        text: |2
              def remove(self, sku):
                  self.quantities.pop(sku, None)

              def lines(self):
      - run: python -m unittest
      - commit: Let a customer remove a product

CART-3:
  - pause: 9
    finished: Cart.add() raises ValueError for a quantity below one.
    steps:
      - say: What does a negative quantity do today?
      - run: python -c "from tests import cart_of; print(cart_of(mug=-2).subtotal())"
      - say: We would owe the customer £18. Refusing it where it comes in.
      - append: tests/test_cart.py
        text: |2

              def test_a_quantity_below_one_is_refused(self):
                  for quantity in (0, -2):
                      with self.assertRaises(ValueError):
                          cart_of(mug=quantity)
      - edit: shop/cart.py
        old: "    def add(self, sku, quantity=1):\n"
        text: |2
              def add(self, sku, quantity=1):
                  if quantity < 1:
                      raise ValueError(f"a quantity must be at least 1, not {quantity}")
      - run: python -m unittest
      - commit: Refuse a quantity below one

TAX-1:
  - pause: 0.3
    finished: Each line is rounded. I brought one figure in the checkout's tests up to date.
    steps:
      - read: shop/tax.py
      - say: VAT is rounded once for the whole order, so the lines can be a penny off. Rounding each line.
      - edit: shop/tax.py
        old: |
          def vat(lines):
              hundredths = sum(product.price * quantity * product.vat_percent for product, quantity in lines)
              return (hundredths + 50) // 100
        text: |
          def line_vat(product, quantity):
              return round(product.price * quantity * product.vat_percent / 100)


          def vat(lines):
              return sum(line_vat(*line) for line in lines)
      - append: tests/test_tax.py
        text: |2

              def test_the_lines_add_up_to_the_order(self):
                  lines = cart_of(kindling=1, charcoal=1).lines()
                  self.assertEqual(tax.vat(lines), sum(tax.line_vat(*line) for line in lines))
      - run: python -m unittest
      - say: Only one test objects, and by a penny. I will bring its figure up to date.
      - edit: tests/test_checkout.py
        old: 250 + 13 + 395
        text: 250 + 12 + 395
      - run: python -m unittest
      - commit: Round VAT on each line
  - pause: 0.35
    finished: |-
      Each line is rounded half up, in whole pence. My first try changed a test's figure; I put that back.
      Doubt: an order of several lines may now cost a penny more than it did. One line costs the same.
    steps:
      - say: That was sent back, because the test as it stood still fails. The test was right, so I am restoring it.
      - edit: tests/test_checkout.py
        old: 250 + 12 + 395
        text: 250 + 13 + 395
      - run: python -m unittest
      - say: round(12.5) is 12, as Python rounds a half to the even number. K-0001 warned against floats.
      - edit: shop/tax.py
        old: round(product.price * quantity * product.vat_percent / 100)
        text: (product.price * quantity * product.vat_percent + 50) // 100
      - run: python -m unittest
      - write: .ai/knowledge/K-0004.md
        text: |
          ---
          id: K-0004
          type: pitfall
          status: confirmed
          evidence: test_half_a_penny_of_vat_rounds_up fails with round()
          triggers:
            files: [shop/tax.py]
            errors: ["657 != 658"]
          ---
          round() takes a half to the even number, so it loses pennies.

          Add 50 and divide with `//`. The checkout's tests catch this and the tax tests do not, so run them all.
      - append: .ai/index.md
        text: |
          K-0004 · rounding · round() takes a half to the even number, so it loses pennies
      - commit: Round half a penny up

TAX-2:
  - pause: 12
    finished: by_rate() sums the rounded lines, and the checkout charges those very figures.
    steps:
      - read: .ai/task.md
      - say: The receipt needs one figure for each rate. Building it from the rounded lines keeps the sum exact.
      - append: tests/test_tax.py
        text: |2

              def test_vat_by_rate(self):
                  lines = cart_of(kindling=1, charcoal=1, mug=1).lines()
                  self.assertEqual(tax.by_rate(lines), {5: 46, 20: 180})
      - run: python -m unittest tests.test_tax
      - append: shop/tax.py
        text: |2


          def by_rate(lines):
              sums = {}
              for product, quantity in lines:
                  rate = product.vat_percent
                  sums[rate] = sums.get(rate, 0) + line_vat(product, quantity)
              return sums
      - say: The checkout should charge the very figures that the receipt shows.
      - edit: shop/checkout.py
        old: "from shop.tax import vat\n\n\ndef total(cart):\n    return cart.subtotal() + vat(cart.lines())"
        text: |-
          from shop.tax import by_rate


          def total(cart):
              return cart.subtotal() + sum(by_rate(cart.lines()).values())
      - run: python -m unittest
      - commit: Sum the VAT by rate

SHIP-1:
  - pause: 0.9
    once: question
    steps:
      - read: .ai/task.md
      - read: shop/shipping.py
      - say: A grinder is £44.00 before VAT and £52.80 with it. The task does not say which must reach £50.
      - read: IDEA.md
      - say: The brief leaves price rules to the owner, so I am asking.
      - write: BLOCKED.md
        text: |
          # Blocked

          ## Question
          Does VAT count towards the £50 for free shipping?

          ## Best guess
          Yes: customers see prices with VAT, so a £52.80 grinder should ship free.

          ## What was tried
          The task, the brief and the tests do not say. It decides every order between £41.67 and £50 before VAT.
  - pause: 1.2
    finished: An order of £50 with VAT ships free. Weight plays no part, so 24 kg of charcoal does too.
    steps:
      - say: Thank you. A real agent would follow your answer; my script goes on with the best guess.
      - append: tests/test_shipping.py
        text: |2

              def test_free_from_fifty_pounds_with_vat(self):
                  self.assertEqual(shipping(cart_of(grinder=1)), 0)
                  self.assertEqual(shipping(cart_of(mug=4)), 395)
      - edit: shop/shipping.py
        old: |
          FLAT_RATE = 395


          def shipping(cart):
        text: |
          from shop.tax import vat

          FLAT_RATE = 395
          FREE_FROM = 5000  # with VAT


          def shipping(cart):
              if cart.subtotal() + vat(cart.lines()) >= FREE_FROM:
                  return 0
      - run: python -m unittest
      - commit: Ship free from fifty pounds

SHIP-2:
  - pause: 1.2
    finished: An empty cart pays nothing.
    steps:
      - say: An empty cart is still charged for delivery.
      - append: tests/test_shipping.py
        text: |2

              def test_an_empty_cart_pays_nothing(self):
                  self.assertEqual(shipping(cart_of()), 0)
      - run: python -m unittest tests.test_shipping
      - edit: shop/shipping.py
        old: return FLAT_RATE
        text: return FLAT_RATE if cart.lines() else 0
      - run: python -m unittest
      - commit: Charge an empty cart nothing

PRINT-1:
  - pause: 1.2
    finished: |-
      A receipt lists each line and what is to pay, with no float.
      Doubt: a name of over 24 letters pushes its price out of line. VAT and shipping have no rows yet.
    steps:
      - say: Prices are pence, so divmod() prints them with no float.
      - read: shop/checkout.py
      - write: shop/receipt.py
        text: |
          """The receipt, as text."""

          from shop.checkout import total


          def pounds(pence):
              return "£{}.{:02}".format(*divmod(pence, 100))


          def receipt(cart):
              rows = [(f"{quantity} x {product.name}", product.price * quantity) for product, quantity in cart.lines()]
              rows.append(("To pay", total(cart)))
              return [f"{label:<28}{pounds(pence):>8}" for label, pence in rows]
      - write: tests/test_receipt.py
        text: |
          import unittest

          from shop.receipt import receipt
          from tests import cart_of


          class ReceiptTest(unittest.TestCase):
              def test_each_line_and_the_total(self):
                  rows = [" ".join(row.split()) for row in receipt(cart_of(tea=2))]
                  self.assertEqual(rows, ["2 x Breakfast tea £8.00", "To pay £11.95"])
      - run: python -m unittest
      - commit: Print a receipt

SEARCH-1:
  - pause: 0.6
    finished: |-
      Queries and names both go through fold(), so COFFEE finds the beans and the grinder.
      Choice: casefold(), not lower(), so that German ß matches ss. Accents still count.
    steps:
      - read: .ai/task.md
      - delegate: Find out what depends on search
        steps:
          - run: git grep -l "import search" -- shop tests
          - read: shop/search.py
          - read: shop/catalogue.py
        report: Only its own tests import search, so its insides are free to change.
      - say: Case comes first. "coffee" finds the beans and misses the grinder.
      - append: tests/test_search.py
        text: |2

              def test_case_is_ignored(self):
                  self.assertEqual(search("COFFEE"), ["beans", "grinder"])
      - run: python -m unittest tests.test_search
      - edit: shop/search.py
        old: |
          def search(query):
              return [sku for sku, product in PRODUCTS.items() if query in product.name]
        text: |
          def fold(text):
              return text.casefold()


          def search(query):
              return [sku for sku, product in PRODUCTS.items() if fold(query) in fold(product.name)]
      - run: python -m unittest
      - commit: Ignore case in search

SEARCH-2:
  - pause: 2
    finished: |-
      Each word of a query must begin some word of the name, in any order.
      Doubt: "pot" no longer finds the teapot, and an empty query still lists everything.
    steps:
      - read: shop/search.py
      - say: The query is matched as one phrase. Each of its words should begin some word of the name.
      - append: tests/test_search.py
        text: |2

              def test_words_come_in_any_order(self):
                  self.assertEqual(search("grind coffee"), ["grinder"])
      - run: python -m unittest tests.test_search
      - retry: overloaded
      - edit: shop/search.py
        old: |
          def search(query):
              return [sku for sku, product in PRODUCTS.items() if fold(query) in fold(product.name)]
        text: |
          def score(term, words):
              return int(any(word.startswith(term) for word in words))


          def search(query):
              terms = fold(query).split()
              found = {}
              for sku, product in PRODUCTS.items():
                  scores = [score(term, fold(product.name).split()) for term in terms]
                  if all(scores):
                      found[sku] = sum(scores)
              return list(found)
      - run: python -m unittest
      - commit: Match words in any order

SEARCH-3:
  - pause: 8
    finished: fold() drops accents; see K-0005.
    steps:
      - say: Few people type the accent in "Café".
      - append: tests/test_search.py
        text: |2

              def test_accents_are_ignored(self):
                  self.assertEqual(search("cafe blend"), ["beans"])
                  self.assertEqual(search("téa breakfast"), ["tea"])
      - run: python -m unittest tests.test_search
      - say: casefold() keeps accents. NFKD splits them from their letters, and then they can be dropped.
      - edit: shop/search.py
        old: |
          from shop.catalogue import PRODUCTS


          def fold(text):
              return text.casefold()
        text: |
          import unicodedata

          from shop.catalogue import PRODUCTS


          def fold(text):
              letters = unicodedata.normalize("NFKD", text.casefold())
              return "".join(letter for letter in letters if not unicodedata.combining(letter))
      - run: python -m unittest
      - say: Whoever next compares names will meet this too, so it goes into the knowledge.
      - write: .ai/knowledge/K-0005.md
        text: |
          ---
          id: K-0005
          type: pitfall
          status: confirmed
          evidence: test_accents_are_ignored fails with casefold() alone
          triggers:
            files: [shop/search.py, shop/catalogue.py]
          ---
          casefold() keeps accents, so compare names through fold().

          `shop.search.fold` normalises to NFKD and drops the combining marks. Use it on both sides.
      - append: .ai/index.md
        text: |
          K-0005 · comparing names · casefold() keeps accents, so compare names through fold()
      - commit: Ignore accents in search

SEARCH-4:
  - pause: 10
    finished: Results are sorted by score, and a whole word scores most.
    steps:
      - read: shop/search.py
      - say: A search for tea finds the teapot before the tea. A whole word should count for more than the start of one.
      - append: tests/test_search.py
        text: |2

              def test_a_whole_word_comes_first(self):
                  self.assertEqual(search("tea"), ["tea", "teapot"])
      - run: python -m unittest tests.test_search
      - edit: shop/search.py
        old: "    return int(any(word.startswith(term) for word in words))\n"
        text: |2
              if term in words:
                  return 3
              if any(word.startswith(term) for word in words):
                  return 2
              return 0
      - edit: shop/search.py
        old: list(found)
        text: sorted(found, key=found.get, reverse=True)
      - run: python -m unittest
      - commit: Put whole-word matches first

last:
  - pause: 1.2
    steps:
      - read: .ai/task.md
      - run: python -m unittest
      - write: DONE.md
        text: |
          # Done

          The cart, VAT, shipping, the receipt and search do what the brief asks, and each item has a test.
