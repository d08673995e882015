"""Every figure in every format, rendered back to pixels."""

from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from scipy.ndimage import gaussian_filter

import embedding_explorer as ee
from embedding_explorer.analysis.axes import arithmetic_path
from embedding_explorer.gui.figures import charts, diagrams, scatter
from embedding_explorer.gui.figures.export import Page, save_figure
from embedding_explorer.gui.figures.map_scene import colourings, map_scene, marks_for
from embedding_explorer.gui.figures.scene import Scene
from tests.helpers import clustered_vectors, run_python

PAGE = Page(width=127, height=101.6, dpi=160, caption="A caption & more")
ODD = ("<b>&amp;", "привет", "שלום")


@pytest.fixture(scope="module")
def figures():
    vectors = clustered_vectors(600)
    layout, entry = ee.lay_out(vectors), ee.Entry("Clusters", ee.Model(vectors))
    colouring = colourings(entry, None, {})["regions"][1](layout, ee.Progress())
    return {
        "map": (
            scatter.Scatter(
                map_scene(vectors, layout, colouring, marks_for(vectors, layout, "w3", ["w599"]))
            ),
            ["w3", "w599", "t-SNE 1"],
        ),
        "axes": (
            scatter.Scatter(Scene.of_words(ODD, np.eye(3)[:, :2], ("poor to rich", "y"), ((0, 1),))),
            [*ODD[:2], "poor to rich"],
        ),
        "loss": (charts.LossCurve([(0.5, 3), (1, 2), (2, 1.8)], 2), ["Epoch", "Loss"]),
        "scores": (charts.ScoreBars(("Test",), ("One", "Two"), ((0.5,), (None,))), ["Test", "Two", "0.50"]),
        "shares": (
            charts.Shares(("1790s", "1800s"), ("river",), np.array([[3, 1], [0, 2]])),
            ["1790s", "river"],
        ),
        "heat": (diagrams.HeatMap(ODD, np.eye(3) * 0.7 + 0.3), [ODD[0], "Cosine"]),
        "arrows": (
            diagrams.Arrows(arithmetic_path(vectors, vectors.calculate("w1 - w2 + w3"))),
            ["w1", "w2"],
        ),
        "strips": (diagrams.VectorStrips(("w1", "w2"), vectors.matrix[1:3]), ["w1", "above zero"]),
    }


def pixels_of(path):
    if path.suffix == ".pdf":
        return (
            pypdfium2.PdfDocument(path)[0]
            .render(160 / 72, rev_byteorder=True)
            .to_numpy()[:640, :800, :3]
            .astype(float)
        )
    image = QImage(str(path)) if path.suffix == ".png" else QImage(800, 640, QImage.Format.Format_RGB32)
    if path.suffix == ".svg":
        with QPainter(image) as painter:
            QSvgRenderer(str(path)).render(painter)
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(float)


def blurred_ink(path):
    return gaussian_filter(255 - pixels_of(path), (4, 4, 0)).ravel()


@pytest.mark.parametrize("name", ["map", "axes", "loss", "scores", "heat", "arrows", "strips", "shares"])
def test_all_formats_show_the_same_picture_with_real_text(qapp, figures, tmp_path, name):
    figure, texts = figures[name]
    png, svg, pdf = (tmp_path / f"figure{suffix}" for suffix in (".png", ".svg", ".pdf"))
    for path in (png, svg, pdf):
        save_figure(figure, PAGE, path)
    assert pixels_of(png).shape == (640, 800, 3)
    for path in (svg, pdf):
        assert np.corrcoef(blurred_ink(png), blurred_ink(path))[0, 1] > 0.93

    root, page = ElementTree.parse(svg).getroot(), pypdfium2.PdfDocument(pdf)[0]
    assert root.get("width") == "127mm" and page.get_size() == pytest.approx((360, 288), abs=1)
    svg_text = " ".join(element.text or "" for element in root.iter("{http://www.w3.org/2000/svg}text"))
    for text in [*texts, PAGE.caption]:
        assert text in svg_text
        assert text.replace(" ", "") in "".join(page.get_textpage().get_text_range().split())


def test_greyscale_has_no_colour(qapp, figures, tmp_path):
    for figure, _ in figures.values():
        save_figure(figure, Page(dpi=60, greyscale=True), tmp_path / "grey.png")
        assert np.ptp(pixels_of(tmp_path / "grey.png"), axis=2).max() <= 1


def test_a_crowded_map_embeds_its_points_but_keeps_its_text(qapp, figures, tmp_path, monkeypatch):
    figure = figures["map"][0]
    save_figure(figure.copy(), PAGE, tmp_path / "shapes.svg")
    monkeypatch.setattr(scatter, "_MOST_SHAPES", 10)
    save_figure(figure.copy(), PAGE, tmp_path / "pixels.svg")
    text = (tmp_path / "pixels.svg").read_text(encoding="utf-8")
    assert text.count("<circle") < 30 and ">w3<" in text
    assert (
        np.corrcoef(blurred_ink(tmp_path / "shapes.svg"), blurred_ink(tmp_path / "pixels.svg"))[0, 1] > 0.98
    )


def test_picking_works_at_200_percent_scaling():
    code = """
from PySide6.QtWidgets import QApplication
from embedding_explorer.gui.figures.scene import Scene
from embedding_explorer.gui.widgets.canvas import Canvas
app, canvas = QApplication([]), Canvas("", equal_scales=False)
canvas.resize(300, 300)
canvas.show()
canvas.show_scene(Scene.of_words(["a", "b", "c"], [[0, 0], [1, 1], [0.3, 0.8]], ("x", "y")))
image, at = canvas.grab().toImage(), canvas.position_of(0.3, 0.8)
print(image.width(), canvas.scatter.word_at(at)[0], image.pixelColor((at * 2).toPoint()).saturation() > 100)
"""
    result = run_python(code, QT_SCALE_FACTOR="2")
    assert result.stdout.split() == ["600", "c", "True"], result.stderr
