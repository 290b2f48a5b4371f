# The demo's repository as it is before any run: each path, with its text.

.gitignore: |
  __pycache__/

IDEA.md: |
  # shop

  The back end of a small web shop that sells kitchen goods: a catalogue, a cart, VAT, shipping and search.

  - Money is a whole number of pence, from the catalogue to the receipt.
  - The standard library is enough. `python -m unittest` runs every test.
  - What a customer is charged is the owner's decision. When a price rule is unclear, ask.

shop/__init__.py: ""

shop/catalogue.py: |
  """What we sell. Prices are in pence, before VAT."""

  from typing import NamedTuple


  class Product(NamedTuple):
      name: str
      price: int
      vat_percent: int
      grams: int


  PRODUCTS = {
      "beans": Product("Café blend coffee beans", 850, 0, 500),
      "charcoal": Product("Lumpwood charcoal", 650, 5, 3000),
      "grinder": Product("Coffee grinder", 4400, 20, 1200),
      "kindling": Product("Kindling", 250, 5, 900),
      "mug": Product("Stoneware mug", 900, 20, 350),
      "teapot": Product("Stoneware teapot", 2600, 20, 800),
      "tea": Product("Breakfast tea", 400, 0, 250),
  }

shop/cart.py: |
  """What a customer is about to buy."""

  from shop.catalogue import PRODUCTS


  class Cart:
      def __init__(self):
          self.quantities = {}

      def add(self, sku, quantity=1):
          self.quantities[sku] = quantity

      def lines(self):
          return [(PRODUCTS[sku], quantity) for sku, quantity in self.quantities.items()]

      def subtotal(self):
          return sum(product.price * quantity for product, quantity in self.lines())

shop/tax.py: |
  """VAT, in pence."""


  def vat(lines):
      hundredths = sum(product.price * quantity * product.vat_percent for product, quantity in lines)
      return (hundredths + 50) // 100

shop/shipping.py: |
  """The price of delivery, in pence."""

  FLAT_RATE = 395


  def shipping(cart):
      return FLAT_RATE

shop/search.py: |
  """Finds products by name."""

  from shop.catalogue import PRODUCTS


  def search(query):
      return [sku for sku, product in PRODUCTS.items() if query in product.name]

shop/checkout.py: |
  """What the customer pays."""

  from shop.shipping import shipping
  from shop.tax import vat


  def total(cart):
      return cart.subtotal() + vat(cart.lines()) + shipping(cart)

tests/__init__.py: |
  from shop.cart import Cart


  def cart_of(**quantities):
      cart = Cart()
      for sku, quantity in quantities.items():
          cart.add(sku, quantity)
      return cart

tests/test_cart.py: |
  import unittest

  from tests import cart_of


  class CartTest(unittest.TestCase):
      def test_the_subtotal_counts_every_item(self):
          self.assertEqual(cart_of(mug=2, tea=1).subtotal(), 2200)

tests/test_tax.py: |
  import unittest

  from shop import tax
  from tests import cart_of


  class TaxTest(unittest.TestCase):
      def test_food_carries_no_vat(self):
          self.assertEqual(tax.vat(cart_of(mug=1, tea=3).lines()), 180)

tests/test_shipping.py: |
  import unittest

  from shop.shipping import shipping
  from tests import cart_of


  class ShippingTest(unittest.TestCase):
      def test_a_small_order_pays_the_flat_rate(self):
          self.assertEqual(shipping(cart_of(tea=1)), 395)

tests/test_search.py: |
  import unittest

  from shop.search import search


  class SearchTest(unittest.TestCase):
      def test_a_word_of_the_name(self):
          self.assertEqual(search("mug"), ["mug"])

tests/test_checkout.py: |
  import unittest

  from shop.checkout import total
  from tests import cart_of


  class CheckoutTest(unittest.TestCase):
      def test_goods_vat_and_shipping_add_up(self):
          self.assertEqual(total(cart_of(mug=1)), 900 + 180 + 395)

      def test_half_a_penny_of_vat_rounds_up(self):
          self.assertEqual(total(cart_of(kindling=1)), 250 + 13 + 395)

.ai/task.md: |
  # TASK: Get the shop ready for its opening

  Run: 0 / 30

  Status: not started

  ## Contract
  **Goal:** Get the shop ready for its opening.
  Customers must be able to change their cart, and never order less than one.
  The VAT beside each line has to add up to the penny, and we need it by rate.
  Orders of £50 ship free, and an empty cart pays nothing. Print a receipt.
  Search should find what people mean when they type in a hurry on a phone.

  **Done when:**
  - `python -m unittest` passes

  ## Plan

  ## Decisions

  ## Handoff

.ai/index.md: |
  # Knowledge index

  K-0001 · prices, totals · Keep money in whole pence, never in a float
  K-0002 · ModuleNotFoundError: shop · Run the tests from the root, as a module
  K-0003 · shop/search.py · Most queries are probably one or two words

.ai/log.md: |
  # Task log

  A line for each finished task: date · task · result · runs · lesson.

.ai/knowledge/K-0001.md: |
  ---
  id: K-0001
  type: rule
  status: confirmed
  evidence: python -c "print(0.1 + 0.2)" prints 0.30000000000000004
  triggers:
    files: [shop/cart.py, shop/tax.py, shop/shipping.py]
  ---
  Keep money in whole pence, never in a float.

  A float cannot hold most decimal fractions, so totals drift by a penny. Multiply first, and divide last with `//`.

.ai/knowledge/K-0002.md: |
  ---
  id: K-0002
  type: pitfall
  status: confirmed
  evidence: python tests/test_cart.py fails, and python -m unittest tests.test_cart passes
  triggers:
    errors: [ModuleNotFoundError]
  ---
  Run the tests from the root, as a module.

  Run as a script, a test has `tests/` on its path in place of the root, and cannot import `shop`.

.ai/knowledge/K-0003.md: |
  ---
  id: K-0003
  type: fact
  status: guess
  triggers:
    files: [shop/search.py]
  ---
  Most queries are probably one or two words.

  Nobody has measured this. If it holds, a scan of the catalogue is quick enough, and search needs no index.
