# SPDX-License-Identifier: MIT
from pypdf import PdfReader, PdfWriter

from libraries.job import Job

PAGES = [f"Page {n}" for n in range(30)]


def text_of(reader):
    return [page.extract_text().strip() for page in reader.pages]


class Merge(Job):
    """extract text, merge and encrypt"""

    def prepare(self):
        from reportlab.pdfgen.canvas import Canvas

        canvas = Canvas("uploads/report.pdf")
        for text in PAGES:
            canvas.drawString(100, 700, text)
            canvas.showPage()
        canvas.save()

    def work(self):
        writer = PdfWriter()
        writer.append("uploads/report.pdf")
        writer.append("uploads/report.pdf")
        writer.encrypt("sesame", algorithm="AES-256")
        writer.write("out/merged.pdf")
        return text_of(PdfReader("uploads/report.pdf"))

    def check(self, result):
        assert result == PAGES
        assert text_of(PdfReader("out/merged.pdf", password="sesame")) == PAGES * 2
