# SPDX-License-Identifier: MIT
from PIL import Image, ImageDraw, ImageFont

from libraries.job import Job


class Thumbnail(Job):
    """make thumbnails"""

    FORMATS = ("jpg", "png", "webp", "avif")

    def prepare(self):
        Image.new("RGB", (3000, 2000), "red").save("uploads/photo.jpg")

    def work(self):
        with Image.open("uploads/photo.jpg") as image:
            image.thumbnail((300, 300))
            for suffix in self.FORMATS:
                image.save(f"out/small.{suffix}")

    def check(self, _):
        for suffix in self.FORMATS:
            with Image.open(f"out/small.{suffix}") as image:
                assert image.size == (300, 200)
                assert image.convert("RGB").getpixel((9, 9))[0] > 240


class Caption(Job):
    """draw text in a system font"""

    def work(self):
        font = ImageFont.truetype("DejaVuSerif.ttf", 40)
        image = Image.new("L", (400, 100))
        ImageDraw.Draw(image).text((10, 10), "Caption", fill=255, font=font)
        image.save("out/caption.png")
        return font.getname()[0]

    def check(self, result):
        assert result == "DejaVu Serif"
        with Image.open("out/caption.png") as image:
            assert image.getbbox()
