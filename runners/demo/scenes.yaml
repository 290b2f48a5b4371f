# What the stand-in does in each lane, a scene a run. `pause` is the seconds before each step.
#
#   say, read, run, commit, retry     one line, file, command, subject or cause
#   write, append, edit (with `old`)  a file, and its `text`
#   tick                              ticks that many steps of the plan, and makes `text` the handoff
#   limit                             the usage limit ends the run, and lasts that many minutes
#   delegate                          a sub-agent, with its `steps` and its `report`
#
# A scene is over once its commit is on the branch; one with no commit, once the operator has answered;
# and one with a name in `night` is played once, and only at night. simulated_history.py says how far each lane gets by morning.
# A step's `text` must not be in its file beforehand: that is how a resumed run knows where to go on.

cart:
  - pause: 0.4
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
      - {tick: 1, text: Quantities add up. Next is removing a product.}
      - commit: Add up the quantities of a product
  - pause: 2
    steps:
      - read: .ai/lanes/cart/task.md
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
      - {tick: 1, text: Removal works. Only the check on quantities is left.}
      - commit: Let a customer remove a product
  - pause: 2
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
      - {tick: 1, text: Nothing is left to do.}
      - write: .ai/lanes/cart/DONE.md
        text: |
          # Done

          Quantities add up, a product can be removed, and a quantity below one is refused. Each has a test.
          Unsure: nothing limits a quantity from above.
      - commit: Refuse a quantity below one

tax:
  - pause: 0.3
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
      - run: python -m unittest tests.test_tax
      - say: The tax tests pass, so this should be safe to land.
      - commit: Round VAT on each line
  - pause: 0.35
    steps:
      - say: My work did not land. I ran only the tax tests, and the check runs them all.
      - run: python -m unittest
      - say: Only one test objects, and by a penny. I will bring its figure up to date.
      - edit: tests/test_checkout.py
        old: 250 + 13 + 395
        text: 250 + 12 + 395
      - run: python -m unittest
      - commit: Update the checkout's expected total
  - pause: 0.35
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
      - {tick: 1, text: "Each line is rounded half up, in whole pence. Next is the sum by rate, in shop/tax.py."}
      - commit: Round half a penny up
  - pause: 3
    steps:
      - read: .ai/lanes/tax/task.md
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
      - say: The checkout should charge the very figures that the receipt shows. That file is not this lane's.
      - edit: shop/checkout.py
        old: "from shop.tax import vat\n\n\ndef total(cart):\n    return cart.subtotal() + vat(cart.lines())"
        text: |-
          from shop.tax import by_rate


          def total(cart):
              return cart.subtotal() + sum(by_rate(cart.lines()).values())
      - say: All the tests, this time.
      - run: python -m unittest
      - {tick: 1, text: Nothing is left to do.}
      - write: .ai/lanes/tax/DONE.md
        text: |
          # Done

          VAT is rounded half up on each line, and `by_rate` sums it for the receipt. All tests pass.
          Unsure: an order of several lines may now cost a penny more than it did.
      - commit: Sum the VAT by rate

shipping:
  - pause: 0.9
    steps:
      - read: .ai/lanes/shipping/task.md
      - read: shop/shipping.py
      - say: A grinder is £44.00 before VAT and £52.80 with it. The task does not say which must reach £50.
      - read: IDEA.md
      - say: The brief leaves price rules to the owner, so I am asking.
      - write: .ai/lanes/shipping/BLOCKED.md
        text: |
          # Blocked

          ## Question
          Does VAT count towards the £50 for free shipping?

          ## Best guess
          Yes: customers see prices with VAT, so a £52.80 grinder should ship free.

          ## What was tried
          The task, the brief and the tests do not say. It decides every order between £41.67 and £50 before VAT.
  - pause: 1.2
    steps:
      - run: grep '^Answer:' .ai/lanes/shipping/task.md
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
      - {tick: 1, text: "Orders of £50 with VAT ship free. Next is the empty cart."}
      - commit: Ship free from fifty pounds
  - pause: 1.2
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
      - {tick: 1, text: Nothing is left to do.}
      - write: .ai/lanes/shipping/DONE.md
        text: |
          # Done

          An order of £50 or more with VAT ships free, and so does an empty cart. Both have tests.
          Unsure: weight plays no part, so 24 kg of charcoal ships free too.
      - commit: Charge an empty cart nothing

search:
  - pause: 1.8
    steps:
      - read: .ai/lanes/search/task.md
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
      - {tick: 1, text: Queries and names both go through fold(). Next is word order.}
      - commit: Ignore case in search
  - pause: 5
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
      - {tick: 1, text: Every term is scored against the words of a name. Next are accents.}
      - commit: Match words in any order
  - {night: limit, pause: 1, steps: [{limit: 95}]}
  - pause: 5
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
      - {tick: 1, text: "fold() drops accents; see K-0005. Next is ranking."}
      - commit: Ignore accents in search
  - pause: 5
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
      - {tick: 1, text: Results are sorted by score. A score of 1 is free for near misses.}
      - commit: Put whole-word matches first
  - pause: 5
    steps:
      - say: Now typos. The standard library's difflib may be enough.
      - run: python -c "import difflib; print(difflib.get_close_matches('grnider', ['grinder', 'kindling']))"
      - append: tests/test_search.py
        text: |2

              def test_a_typo_is_forgiven(self):
                  self.assertEqual(search("grnider"), ["grinder"])
                  self.assertEqual(search("bicycle"), [])
      - edit: shop/search.py
        old: import unicodedata
        text: "import difflib\nimport unicodedata"
      - edit: shop/search.py
        old: "    return 0\n"
        text: "    return 1 if difflib.get_close_matches(term, words, cutoff=0.8) else 0\n"
      - run: python -m unittest
      - {tick: 1, text: A near miss scores 1. Only the empty query is left.}
      - commit: Forgive a typo in search
  - pause: 5
    steps:
      - run: python -c "from shop.search import search; print(len(search(' ')), 'results')"
      - say: An empty query has no term that could fail, so it finds everything.
      - append: tests/test_search.py
        text: |2

              def test_an_empty_query_finds_nothing(self):
                  self.assertEqual(search(" "), [])
      - edit: shop/search.py
        old: "if all(scores):"
        text: "if scores and all(scores):"
      - run: python -m unittest
      - {tick: 1, text: Nothing is left to do.}
      - write: .ai/lanes/search/DONE.md
        text: |
          # Done

          Search ignores case, accents and word order, forgives a typo, and ranks whole words first. Each has a test.
          Unsure: the cut-off of 0.8 for typos was tried on this small catalogue only.
      - commit: Find nothing for an empty query

receipt:
  - night: floats
    pause: 1
    steps:
      - read: .ai/lanes/receipt/task.md
      - write: shop/receipt.py
        text: |
          """The receipt, as text."""


          def pounds(pence):
              return "£%.2f" % (pence / 100)
      - commit: Print pence as pounds
  - pause: 1.2
    steps:
      - say: The first try was rejected for its float. divmod() keeps it in whole pence.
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
      - {tick: 1, text: Nothing is left to do.}
      - write: .ai/lanes/receipt/DONE.md
        text: |
          # Done

          A receipt lists each line and what is to pay, in whole pence throughout. It has a test.
          Unsure: a name of more than 24 letters pushes its price out of line.
      - commit: Print a receipt

speed:
  - night: first-look
    pause: 1
    steps:
      - read: .ai/lanes/speed/task.md
      - read: shop/catalogue.py
      - say: The catalogue is a dict of seven products. I see nothing slow here, and will look further next time.
  - night: second-look
    pause: 1
    steps:
      - read: shop/catalogue.py
      - read: shop/checkout.py
      - read: shop/cart.py
      - say: Still nothing that is plainly slow. Without a measurement I would only be guessing.
  - pause: 1.5
    steps:
      - say: A real agent would follow your new strategy. My script measures first.
      - write: tests/test_speed.py
        text: |
          import sys
          import unittest

          from shop.checkout import total
          from tests import cart_of


          class SpeedTest(unittest.TestCase):
              def test_a_checkout_makes_few_calls(self):
                  cart, events = cart_of(mug=2, tea=1), []
                  sys.setprofile(lambda frame, event, argument: events.append(event))
                  total(cart)
                  sys.setprofile(None)
                  self.assertLess(events.count("call"), 100)
      - run: python -m unittest
      - {tick: 1, text: Nothing is left to do.}
      - write: .ai/lanes/speed/DONE.md
        text: |
          # Done

          A checkout makes fewer than 100 calls, and a test keeps it so. Nothing needed to be made faster.
      - commit: Count the calls of a checkout
