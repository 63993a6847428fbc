"""A review as one HTML page that needs no other file."""

import base64
from pathlib import Path

import jinja2

from agrisim.automatic.review import Review
from agrisim.io.images import decode
from agrisim.learn.inputs import resize
from agrisim.learn.pictures import brightened, encode_jpeg
from agrisim.wording import as_flags, counted

REPORT = "report.html"
_SIDE = 900


def _embedded(path: Path) -> str:
    picture = brightened(decode(path).pixels)
    zoom = min(1.0, _SIDE / max(picture.shape[:2]))
    size = (max(1, round(picture.shape[1] * zoom)), max(1, round(picture.shape[0] * zoom)))
    return base64.b64encode(encode_jpeg(resize(picture, size), 75)).decode()


def render_report(review: Review, overlays: Path) -> bytes:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"flags": as_flags, "counted": counted}
    template = environment.from_string(Path(__file__).with_name(REPORT).read_text("utf-8"))
    pictures = {photo.name: _embedded(overlays / f"{photo.name}.jpg") for photo in review.photos}
    return template.render(review=review, pictures=pictures).encode(errors="replace")
