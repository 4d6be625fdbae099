import unittest

from shop import cart, stock


class ShopTest(unittest.TestCase):
    def test_total(self) -> None:
        self.assertEqual(cart.total([2, 3]), 5)

    def test_an_empty_shelf_is_out_of_stock(self) -> None:
        self.assertFalse(stock.in_stock(0))
