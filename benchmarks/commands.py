"""Every command from launch to exit, on a small input and on one many times larger."""

import subprocess
import sys

import polars as pl

import embedding_explorer as ee

from shared import DATA, scratch, timed, wiki_text


def commands():
    folder, tasks = scratch(), DATA / "tasks"
    ee.save_model(ee.Entry("Starter", ee.starter_model()), model := folder / "starter.eex")
    table = pl.read_csv(tasks / "banking77/train.csv")
    pl.concat([table.with_columns(pl.col("text") + f" {copy}") for copy in range(10)]).write_csv(
        folder / "tenfold.csv"
    )
    novels, texts = DATA / "corpus/novels", (DATA / "corpus/novels", wiki_text())
    runs = [
        *(["corpus", text] for text in texts),
        *(["train", text, "-o", folder / "out.vec"] for text in texts),
        *(["concordance", text, "water"] for text in texts),
        *(["search", text, "a storm at sea", "--using", model] for text in texts),
        *(
            ["classify", rows, "--label-column", "category", "--using", model]
            for rows in (tasks / "banking77/train.csv", folder / "tenfold.csv")
        ),
        ["tag", tasks / "wnut17/wnut17train.conll", "--using", model],
        ["stability", novels, "sea"],
        ["compare", novels / "moby-dick.txt", novels / "pride-and-prejudice.txt"],
        ["neighbours", model, "sea"],
        ["bias", model, "--test", "1"],
    ]

    def run(arguments):
        subprocess.run(
            [sys.executable, "-m", "embedding_explorer", *arguments, "--json"],
            check=True,
            capture_output=True,
        )

    run(["train", novels / "alice.txt", "-o", folder / "out.vec"])
    return "".join(
        f"\n  {each[0]} {each[1].name}: {timed(lambda each=each: run(each))[0]:.1f} s" for each in runs
    )


ROWS = [commands]
