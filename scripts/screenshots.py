"""Take the screenshots in docs/images from the real window: xvfb-run python scripts/screenshots.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def main():
    os.environ["EMBEDDING_EXPLORER_HOME"] = tempfile.mkdtemp()
    import embedding_explorer as ee
    from embedding_explorer.gui.app import start

    window = start()
    canvas, session = window.map_page.canvas, window.session

    def settle():
        quiet = 0
        while quiet < 8:
            loop = QEventLoop()
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            quiet = 0 if list(window.session.jobs) or canvas.is_moving else quiet + 1

    def shoot(name):
        settle()
        window.grab().save(str(IMAGES / f"{name}.png"))

    IMAGES.mkdir(exist_ok=True)
    window.set_theme("light")
    window.show_page("Learn")
    window.learn_page.list.setCurrentRow(1)
    settle()
    window.learn_page.lessons[1].position.setValue(120)
    shoot("lesson")
    window.show_page("Map")
    window.opener.try_sample()
    shoot("sample")
    session.set_results(session.model, ensemble=ee.check_stability(session.corpus, session.model))
    session.select("tariff")
    window.show_page("Text")
    shoot("concordance")
    window.axes_page.boxes["words"].setPlainText("army navy soldier school teacher church gold bank farmer")
    window.show_page("Axes")
    shoot("axes")
    window.search_page.query.setText("taxes on foreign goods")
    window.show_page("Search")
    shoot("search")
    window.show_page("Compare")
    settle()
    changes = window.compare_page.pages["changes"]
    changes.sides.year.setText("1900")
    changes.compare()
    settle()
    session.select("economy")
    shoot("compare")
    window.show_page("Map")
    window.opener.open_starter()
    window.set_theme("dark")
    shoot("atlas")
    window.set_theme("light")
    canvas.follows_scene = False
    canvas.box.scaleBy((0.3, 0.3), canvas.scatter.scene.position(canvas.scatter.scene.marks[0]))
    shoot("region")
    window.set_theme("dark")
    session.select("violin", seek=True)
    shoot("words")
    window.set_theme("light")
    window.bias_page.pages["association"].restore({"test": "Maths and arts"})
    window.bias_page.tabs.setCurrentIndex(1)
    window.show_page("Bias")
    shoot("bias")
    window.show_page("Classify")
    settle()
    window.classify_page.pages["texts"].column.set_key("party")
    window.classify_page.pages["texts"].train()
    shoot("classify")
    window.opener.open_encoder("google-bert/bert-base-uncased")
    window.senses_page.word_senses.word.setText("power")
    session.select("power")
    window.show_page("Senses")
    shoot("senses")


if __name__ == "__main__":
    main()
    os._exit(0)
