# SPDX-License-Identifier: MIT
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from libraries.job import Job


def text_of(path):
    from pypdf import PdfReader

    return "".join(page.extract_text() for page in PdfReader(path).pages)


class Invoice(Job):
    """build a document"""

    def work(self):
        title = Paragraph("<b>Invoice</b>", getSampleStyleSheet()["Title"])
        table = Table([[f"item {n}", n] for n in range(300)])
        SimpleDocTemplate("out/invoice.pdf").build([title, table])

    def check(self, _):
        text = text_of("out/invoice.pdf")
        assert "Invoice" in text
        assert "item 299" in text


class SystemFont(Job):
    """embed a system font"""

    def work(self):
        pdfmetrics.registerFont(TTFont("Serif", "DejaVuSerif.ttf"))
        canvas = Canvas("out/letter.pdf")
        canvas.setFont("Serif", 12)
        canvas.drawString(100, 700, "Łódź")
        canvas.save()

    def check(self, _):
        assert "Łódź" in text_of("out/letter.pdf")
