# SPDX-License-Identifier: MIT
from xml.etree import ElementTree

from libraries.job import ROWS, Job, write_orders_as_xml


class Parse(Job):
    """parse a file"""

    def prepare(self):
        write_orders_as_xml("uploads/orders.xml")

    def work(self):
        return [int(price.text) for price in ElementTree.parse("uploads/orders.xml").iter("price")]

    def check(self, result):
        assert result == list(range(ROWS))
