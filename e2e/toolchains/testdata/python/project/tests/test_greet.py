import unittest

import greeter


class Greet(unittest.TestCase):
    def test_greet(self):
        self.assertEqual(greeter.greet("you"), "HELLO YOU")
