"""Choosing a model's settings, training it, and watching the run."""

import dataclasses
from typing import Any

from PySide6.QtWidgets import QWidget

from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.catalogue import ALGORITHMS
from embedding_explorer.contextual import extra, hub
from embedding_explorer.contextual.settings import Contextual
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import byte_size
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.figures.charts import LossCurve
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.trainer import Trainer
from embedding_explorer.gui.widgets.extra_notice import ExtraNotice
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    Choice,
    WordLinks,
    boxed,
    button,
    column,
    debounced,
    heading,
    label,
    row,
)
from embedding_explorer.gui.widgets.settings_form import SettingsForm
from embedding_explorer.gui.widgets.status import Meter, describe_progress
from embedding_explorer.training.algorithm import Algorithm
from embedding_explorer.training.word2vec import Word2Vec

_ESTIMATE_JOB = "estimate"
# What the drop-down offers. Plain word2vec leaves the architecture to be chosen from the corpus.
PRESETS: dict[str, Algorithm] = {
    preset.title: preset
    for preset in (
        Word2Vec(),
        Word2Vec(architecture="skip-gram"),
        Word2Vec(architecture="cbow"),
        *(kind() for kind in ALGORITHMS.values() if kind is not Word2Vec),
    )
}


class TrainPanel(QWidget):
    def __init__(self, session: Session, trainer: Trainer) -> None:
        super().__init__()
        self._session, self._trainer = session, trainer
        self.algorithm = Choice("Kind of model", {title: title for title in PRESETS})
        self.forms = {
            key: SettingsForm(kind, leave_out=("architecture",)) for key, kind in ALGORITHMS.items()
        }
        self.fold_button = button("", self._toggle, "link")
        self.chosen, self.problem = label(kind="small"), WordLinks("problem")
        self.estimate, self.notice = label(kind="small"), ExtraNotice()
        self._measure_soon = debounced(self, self._measure, 500)
        self.train_button = button("Train", self.train, "primary")
        self.status, self._meter = label(kind="soft"), Meter()
        self.pause_button = button("Pause", self._pause)
        self.stop_button = button(
            "Stop and keep", self._stop, tip="End now, and keep the vectors as they are"
        )
        self.cancel_button = button("Cancel", trainer.cancel, "link", "End now, and throw this run away")
        self.curve = FigureView("Loss curve", 130)  # the window places it under the list of models
        self._unfolded, self._drawn_points = False, -1
        self._setup = boxed(
            column(self.algorithm, self.train_button, self.chosen, self.estimate, self.fold_button)
        )
        status = row(self.status, self.cancel_button)
        status.setStretch(0, 1)
        self._running = boxed(column(status, self._meter, row(self.pause_button, self.stop_button)))
        self.setLayout(
            column(
                heading("Model"), self._setup, self._running, self.problem, self.notice, *self.forms.values()
            )
        )
        for signal in (
            self.algorithm.chosen,
            session.corpus_changed,
            *(form.changed for form in self.forms.values()),
        ):
            signal.connect(self._refresh)
        trainer.changed.connect(self._refresh)
        trainer.failed.connect(self.problem.show_problem)
        session.model_changed.connect(self._show_curve)
        session.jobs.polled.connect(self._follow)
        self._refresh()

    @property
    def form(self) -> SettingsForm:
        return self.forms[PRESETS[self.algorithm.key].key]

    def settings(self) -> Algorithm:
        return dataclasses.replace(PRESETS[self.algorithm.key], **self.form.values())

    def train(self, **changes: Any) -> None:
        """`changes` to the form's settings are for this run alone."""
        if not (
            self._trainer.confirm_idle()
            and self.train_button.isEnabled()
            and (corpus := self._session.corpus)
        ):
            return
        settings = dataclasses.replace(self.settings(), **changes)

        def go_on(size: int) -> None:
            if not size or asking.choose(
                self, f"{name} is a download of {byte_size(size)}.", ["Download and train"]
            ):
                self._trainer.train(corpus, settings)

        if name := getattr(settings, "start_from", None):
            self._session.jobs.start(
                "size up", lambda progress: hub.download_size(name), go_on, self.problem.show_problem
            )
        else:
            go_on(0)

    def _toggle(self) -> None:
        self._unfolded = not self._unfolded
        self._refresh()

    def _refresh(self) -> None:
        corpus, running = self._session.corpus, self._trainer.progress is not None
        self.fold_button.setText("Hide settings" if self._unfolded else "Change settings")
        for form in self.forms.values():
            form.setVisible(self._unfolded and form is self.form and not running)
        self._setup.setVisible(not running)
        self._running.setVisible(running)
        fitted, contextual = None, isinstance(PRESETS[self.algorithm.key], Contextual)
        lacking = contextual and not extra.is_installed()
        self.notice.setVisible(lacking)
        try:
            settings = self.settings()
            fitted = settings.fitted(corpus) if corpus and not lacking else None
            self.problem.show_words(" ".join(fitted.cautions(corpus)) if fitted and corpus else "")
            self.form.show_chosen(vars(fitted or settings), settings.unused())
        except UserError as error:
            self.problem.show_problem(error)
        self.train_button.setEnabled(fitted is not None and not running)
        words = f"{fitted.vocabulary_size(corpus):,} words" if fitted and corpus else ""
        self.chosen.setText(
            f"{fitted.title} on {words}; {fitted.summary()}" if fitted and not self._unfolded else words
        )
        self.chosen.setVisible(bool(words))
        self._session.jobs.drop(_ESTIMATE_JOB)
        self.estimate.setText("Timing this computer…")
        self.estimate.setVisible(contextual and fitted is not None)
        if contextual:
            self._measure_soon()
        self._show_curve()
        self._follow()

    def _measure(self) -> None:
        if self.estimate.isVisible() and (corpus := self._session.corpus):
            settings = self.settings().fitted(corpus)
            self._session.jobs.start(
                _ESTIMATE_JOB,
                lambda progress: settings.estimate(corpus, progress),
                self.estimate.setText,
                lambda error: self.estimate.setText(str(error)),
            )

    def choose(self, title: str) -> None:
        self.algorithm.set_key(title)
        self._refresh()
        self.train_button.setFocus()

    def _show_curve(self) -> None:
        self._drawn_points = -1
        if self._trainer.progress is None:
            model = self._session.model
            curve = (
                model
                and model.record.curve
                and LossCurve(model.record.curve, model.record.epochs_done, model.record.curve_parts)
            )
            self.curve.show_figure(curve or None, describe_model(model) if model else "")
            self.curve.setVisible(bool(curve))

    def _follow(self) -> None:
        if progress := self._trainer.progress:
            self.status.setText(describe_progress(progress))
            self._meter.follow(progress)
            self.pause_button.setText("Resume" if progress.paused else "Pause")
            self.stop_button.setEnabled(progress.can_stop)
            if len(progress.curve) != self._drawn_points:
                self._drawn_points = len(progress.curve)
                parts = {name: tuple(points) for name, points in list(progress.curve_parts.items())}
                self.curve.show_figure(
                    LossCurve(tuple(progress.curve), 0 if parts else self._trainer.epochs, parts)
                )
                self.curve.show()

    def _pause(self) -> None:
        if progress := self._trainer.progress:
            (progress.resume if progress.paused else progress.pause)()
            self._follow()

    def _stop(self) -> None:
        if progress := self._trainer.progress:
            progress.stop()

    def state(self) -> dict[str, Any]:
        return {
            "algorithm": self.algorithm.key,
            "forms": {key: form.state() for key, form in self.forms.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.algorithm.set_key(state.get("algorithm"))
        for key, form in self.forms.items():
            form.set_values(state.get("forms", {}).get(key, {}))
        self._refresh()
