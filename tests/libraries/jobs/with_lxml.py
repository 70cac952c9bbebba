# SPDX-License-Identifier: MIT
from pathlib import Path

from lxml import etree, html

from libraries.job import ROWS, Job, write_orders_as_xml

STYLESHEET = """
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <template match="/"><p xmlns=""><x:value-of xmlns:x="http://www.w3.org/1999/XSL/Transform"
    select="count(//order)"/></p></template>
</stylesheet>
"""


class Transform(Job):
    """parse XML and HTML, and apply XSLT"""

    def prepare(self):
        write_orders_as_xml("uploads/orders.xml")
        Path("templates/count.xsl").write_text(STYLESHEET)

    def work(self):
        page = etree.XSLT(etree.parse("templates/count.xsl"))(etree.parse("uploads/orders.xml"))
        return html.fromstring(etree.tostring(page)).text_content()

    def check(self, result):
        assert result == str(ROWS)
