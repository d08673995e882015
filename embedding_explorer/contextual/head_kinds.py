"""The heads that can sit on a model, and what each needs of it. This imports without PyTorch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from embedding_explorer.contextual.extra import load_extra
from embedding_explorer.contextual.models import encoder_of
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.core.wording import quoted
from embedding_explorer.vectors.model import Model


class HeadKind(NamedTuple):
    title: str
    pooled: bool = False  # it sees one vector an example, and needs no PyTorch
    networks: tuple[str, ...] = ()  # the kinds that it needs one of, if any
    needs: str = ""


HEADS = {
    "linear": HeadKind("Linear", pooled=True),
    "feed-forward": HeadKind("Feed-forward", pooled=True),
    "lstm": HeadKind("LSTM"),
    "transformer": HeadKind("Transformer"),
    "layer-mix": HeadKind(
        "Layer mix", networks=("elmo", "transformer"), needs="ELMo, BERT or a pretrained encoder"
    ),
    "fine-tune": HeadKind("Fine-tuned", networks=("transformer",), needs="BERT or a pretrained encoder"),
}
TAGGING_HEADS = {key: HEADS[key] for key in ("linear", "layer-mix", "fine-tune")}


def suits(model: Model, kind: HeadKind) -> bool:
    return not kind.networks or bool(model.network and model.network.kind in kind.networks)


def check_head(model: Model, head: str, kinds: Mapping[str, HeadKind]) -> None:
    require_one_of("The head", head, kinds)
    if not suits(model, kinds[head]):
        raise UserError(
            f"The head {quoted(head)} needs {kinds[head].needs}. Choose such a model, or another head."
        )
    if not kinds[head].pooled:
        load_extra("This head needs")


def learner_for(
    model: Model,
    head: str,
    classes: int,
    *,
    per_word: bool,
    seed: int = 0,
    weights: Mapping[str, Floats] | None = None,
) -> Any:
    """A `Learner`: a new one, or one that holds trained `weights`."""
    check_head(model, head, HEADS)
    from embedding_explorer.contextual.head_training import Learner

    return Learner(encoder_of(model), head, classes, per_word, seed, weights)
