"""The real window, each scenario in a process of its own. Needs a display, such as Xvfb."""

import time

from shared import WIKI, glove_text, in_new_process, scratch


def scenario(call):
    return in_new_process(
        "scenarios", call, EMBEDDING_EXPLORER_HOME=str(scratch() / "home"), LAUNCHED=str(time.time())
    )


def first_minute():
    return f"\n  very first run: {scenario('sample()')}\n  later runs: {scenario('sample()')}"


def wikipedia_in_the_window():
    workspace = str(scratch() / "wiki.eex")
    return (
        f"\n  {scenario(f'train_and_save({str(WIKI)!r}, {workspace!r})')}\n "
        f" {scenario(f'reopen({workspace!r})')}\n  {scenario(f'concordance({workspace!r})')}"
    )


def pretrained_encoder():
    return scenario("pretrained_encoder()")


def whole_vocabulary():
    return scenario(f"large_map({str(glove_text())!r})")


ROWS = [first_minute, wikipedia_in_the_window, pretrained_encoder, whole_vocabulary]
