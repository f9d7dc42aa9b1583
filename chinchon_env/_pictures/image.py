"""Scenes as pictures."""

import io

from PIL import Image, ImageDraw

from .deck import font, sprite
from .geometry import FELT, Box, Face, place
from .scenes import Scene

_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def picture(scene: Scene) -> Image.Image:
    size, marks = place(scene)
    image = Image.new("RGB", size, FELT)
    draw = ImageDraw.Draw(image)
    for mark in marks:
        if isinstance(mark, Face):
            image.paste(sprite(mark.card), (mark.x, mark.y), sprite(mark.card))
        elif isinstance(mark, Box):
            draw.rounded_rectangle([mark.x, mark.y, mark.x + mark.width - 1, mark.y + mark.height - 1], 8, mark.colour)
        else:
            draw.text((mark.x, mark.y), mark.text, mark.colour, font(mark.size, mark.bold), _ANCHORS[mark.anchor])
    return image


def png(scene: Scene) -> bytes:
    picture(scene).save(file := io.BytesIO(), "png")
    return file.getvalue()
