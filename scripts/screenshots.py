"""Take the screenshots in docs/images from the real window: xvfb-run python scripts/screenshots.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def main():
    os.environ["EMBEDDING_EXPLORER_HOME"] = tempfile.mkdtemp()
    from embedding_explorer.gui.app import start

    window = start()
    canvas = window.map_page.canvas

    def shoot(name):
        quiet = 0
        while quiet < 8:
            loop = QEventLoop()
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            quiet = 0 if list(window.session.jobs) or canvas.is_moving else quiet + 1
        window.grab().save(str(IMAGES / f"{name}.png"))

    IMAGES.mkdir(exist_ok=True)
    window.set_theme("light")
    window.opener.try_sample()
    shoot("sample")
    window.opener.open_starter()
    window.set_theme("dark")
    shoot("atlas")
    window.set_theme("light")
    canvas.follows_scene = False
    canvas.box.scaleBy((0.3, 0.3), canvas.scatter.scene.position(canvas.scatter.scene.marks[0]))
    shoot("region")
    window.set_theme("dark")
    window.session.select("violin", seek=True)
    shoot("words")
    window.set_theme("light")
    window.tabs.setCurrentIndex(1)
    shoot("axes")
    window.opener.open_encoder("google-bert/bert-base-uncased")
    window.senses_page.word_senses.word.setText("power")
    window.session.select("power")
    window.tabs.setCurrentIndex(2)
    shoot("senses")


if __name__ == "__main__":
    main()
    os._exit(0)
