"""ELMo, BERT and pretrained encoders, beside transformers and sentence-transformers."""

import numpy as np
import polars as pl

import embedding_explorer as ee

from shared import DATA, SIMPLE_WIKI, timed, wiki

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def bert_pretraining():
    """Both on batches of 64 × 64 pieces. The peer is BertForPreTraining as it comes, with AdamW."""
    import torch
    import transformers

    corpus = ee.sample_corpus()
    task = ee.Bert().fitted(corpus).task(corpus, ee.Progress(), rehearsing=True)
    random, sampler = np.random.default_rng(0), task.samplers[False]
    example = sampler.draw(random, 64)
    config = transformers.BertConfig(
        vocab_size=8000, hidden_size=128, num_hidden_layers=4, num_attention_heads=2, intermediate_size=512
    )
    peer = transformers.BertForPreTraining(config).train()
    optimiser = torch.optim.AdamW(peer.parameters())
    inputs = [torch.tensor(each).long() for each in (example.ids % 8000, example.present, example.segments)]
    labels = torch.tensor(np.where(example.chosen, example.originals % 8000, -100))

    def peer_step():
        optimiser.zero_grad()
        peer(
            *inputs, labels=labels, next_sentence_label=torch.tensor(example.is_random).long()
        ).loss.backward()
        optimiser.step()

    ours, theirs = (
        example.present.sum() / timed(step, 21)[0]
        for step in (lambda: task.step(sampler.draw(random, 64)), peer_step)
    )
    return f"{ours:,.0f} tokens a second against transformers {theirs:,.0f}: {ours / theirs:.1f}×"


def encoding():
    from sentence_transformers import SentenceTransformer

    texts = pl.read_csv(DATA / "tasks/banking77/train.csv")["text"].to_list()
    encoder, peer = ee.encoder_of(ee.open_pretrained(MINILM)), SentenceTransformer(MINILM, device="cpu")
    ours, mine = timed(lambda: encoder.encode_texts(texts, ee.Progress()))
    theirs, other = timed(lambda: peer.encode(texts))
    least = np.einsum("ij,ij->i", mine, other).min()
    return (
        f"{len(texts) / ours:,.0f} texts a second against {len(texts) / theirs:,.0f}: "
        f"{theirs / ours:.1f}×; least cosine {least:.5f}"
    )


def learning(settings):
    model = ee.train(ee.read_corpus(SIMPLE_WIKI), settings)
    return f"{model.record.epochs_done:.1f} epochs; " + ", ".join(
        f"{name} {value:,.2f}" for name, value in model.record.measures.items()
    )


def elmo_in_five_minutes():
    return learning(ee.Elmo(minutes=5))


def bert_in_ten_minutes():
    return learning(ee.Bert(minutes=10))


def senses():
    encoder, lines = ee.encoder_of(ee.open_pretrained("google-bert/bert-base-uncased")), []
    for word in ("bank", "cell", "spring"):
        seconds, found = timed(lambda word=word: ee.find_senses(wiki(), word, encoder))
        lines.append(
            f"\n  {word}, {seconds:.0f} s: "
            + "; ".join(f"{len(sense.members)} {' '.join(sense.words[:4])}" for sense in found.senses)
        )
    return "".join(lines)


ROWS = [bert_pretraining, encoding, senses, elmo_in_five_minutes, bert_in_ten_minutes]
