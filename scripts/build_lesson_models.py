"""Train the lessons' tiny ELMo and BERT, and record their outputs for computers without PyTorch."""

import json

import embedding_explorer as ee
from embedding_explorer.analysis.lessons import context, toy
from embedding_explorer.core.places import resource

if __name__ == "__main__":
    corpus = ee.Corpus.from_texts(toy.sentences() * 4, name=toy.NAME)
    settings = {
        "ELMo": ee.Elmo(dim=32, epochs=25, vectors="input"),
        "BERT": ee.Bert(dim=32, epochs=30, vectors="input"),
    }
    models = {name: ee.train(corpus, each) for name, each in settings.items()}
    ee.save_workspace(
        ee.Workspace(tuple(ee.Entry(*each) for each in models.items())), resource(context.MODELS_FILE)
    )
    found = {
        name: context.cosines(model, context.SENTENCES).astype(float).round(3).tolist()
        for name, model in models.items()
    }
    resource(context.RECORDING_FILE).write_text(json.dumps(found) + "\n", encoding="utf-8")
