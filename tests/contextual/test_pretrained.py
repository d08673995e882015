"""Pretrained encoders against transformers and sentence-transformers. These download their models once."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers

import embedding_explorer as ee
from embedding_explorer.cli.main import main
from embedding_explorer.contextual import hub
from embedding_explorer.core.arrays import unit_rows
from tests.helpers import BERT, DATA, MINILM, needs_data, pretrained, run_python, topic_texts

MONEY = [
    "I keep my savings in the bank.",
    "The bank approved our mortgage last week.",
    "She works as a cashier at the local bank.",
    "The bank lowered its interest rate.",
    "He withdrew fifty dollars from the bank.",
    "That bank went bankrupt in the crisis.",
]
RIVER = [
    "We had a picnic on the bank of the river.",
    "The canoe ran into the muddy bank.",
    "Willows lean over the bank of the creek.",
    "He swam to the opposite bank.",
    "The town lies on the left bank of the Rhine.",
    "A heron stood on the grassy bank, watching the water.",
]


@pytest.mark.parametrize("name", [BERT, "distilbert/distilbert-base-uncased", "FacebookAI/roberta-base"])
def test_hidden_states_attention_and_guesses_match_transformers(name):
    encoder, text = ee.encoder_of(pretrained(name)), "The naïve embankment 🙂 held, unsurprisingly."
    folder = hub.local_folder(name)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    with torch.no_grad():
        network = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")
        theirs = network(**inputs, output_hidden_states=True, output_attentions=True)
    spans = ((4, 9), (10, 20), (29, 43))
    # A longer sentence beside it checks that padding changes nothing.
    ours = encoder.encode_words(
        [ee.Sentence(text, spans), ee.Sentence(text * 3, ())], range(encoder.layer_count), ee.Progress()
    )
    for number, span in enumerate(spans):
        pieces = sorted({inputs.char_to_token(at) for at in range(*span)})
        expected = torch.cat(theirs.hidden_states)[:, pieces].mean(dim=1).numpy()
        assert np.einsum("ij,ij->i", unit_rows(ours[:, number]), unit_rows(expected)).min() > 0.9999
    np.testing.assert_allclose(encoder.look_inside(text).attention, torch.cat(theirs.attentions), atol=1e-3)
    assert "paris" in [
        word.lower() for word, _ in encoder.predict("The capital of France is ___.", 10)["In the blank"]
    ]
    assert "queen" in [word.lower() for word, _ in pretrained(name).vectors.neighbours("king", 20)]


@pytest.mark.parametrize("mode", ["mean", "cls"])
def test_texts_are_pooled_as_sentence_transformers_pools_them(tmp_path, mode):
    from sentence_transformers import SentenceTransformer

    pretrained(MINILM)
    folder = shutil.copytree(hub.local_folder(MINILM), tmp_path / "model")
    pooling = json.loads((folder / "1_Pooling/config.json").read_text())
    pooling |= {"pooling_mode_cls_token": mode == "cls", "pooling_mode_mean_tokens": mode == "mean"}
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "2_Normalize").mkdir()
    ours = ee.encoder_of(ee.open_pretrained(folder)).encode_texts([*MONEY, ""], ee.Progress())
    theirs = SentenceTransformer(str(folder), device="cpu").encode(MONEY)
    assert np.einsum("ij,ij->i", ours[:-1], theirs).min() > 0.999 and not ours[-1].any()


def test_a_long_text_is_read_to_its_end():
    encoder, filler = ee.encoder_of(pretrained(MINILM)), "The weather stayed mild and nothing happened. " * 90
    plain, ending, topic = encoder.encode_texts(
        [filler, filler + "Volcanoes erupt with lava. " * 80, "volcano lava"], ee.Progress()
    )
    assert ending @ topic > plain @ topic + 0.1
    sentence = ee.Sentence.of_words((filler + "volcano").split())
    inputs, last = encoder.encode_words([sentence], [0, 6], ee.Progress())
    assert last.any(axis=1).all()
    nearest = (unit_rows(inputs[:7]) @ unit_rows(inputs[:-1]).T).argmax(axis=0)
    assert (nearest == np.arange(630) % 7).all()  # every word got its own pieces, in every window


def test_a_cached_encoder_opens_offline_and_an_uncached_one_says_why_not():
    pretrained(MINILM)
    code = (
        "import sys, embedding_explorer as ee; print(ee.open_pretrained(sys.argv[1]).vectors.dim); "
        "ee.open_pretrained(sys.argv[2])"
    )
    result = run_python(code, MINILM, "google-bert/bert-large-cased", HF_HUB_OFFLINE="1")
    assert result.stdout.strip() == "384" and "that this computer is online" in result.stderr


def test_a_download_shows_its_size_first_and_then_its_progress(tmp_path):
    pretrained(MINILM)
    code = """
import sys, embedding_explorer as ee
from embedding_explorer.contextual import hub
seen = []
class Watching(ee.Progress):
    def report(self, fraction):
        seen.append(fraction)
print(hub.download_size(sys.argv[1]))
hub.fetch(sys.argv[1], Watching())
print(hub.download_size(sys.argv[1]), any(0.1 < each < 0.9 for each in seen))
"""
    result = run_python(code, MINILM, HF_HUB_CACHE=str(tmp_path))
    size, after, had_progress = result.stdout.split()
    assert 85e6 < int(size) < 95e6 and (after, had_progress) == ("0", "True")
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".bin", ".py", ".onnx")]


def test_pickled_weights_and_remote_code_are_refused(tmp_path):
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "custom", "auto_map": {"AutoConfig": "code.Config"}})
    )
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "vocab.txt").write_text("[UNK]\n")
    (tmp_path / "pytorch_model.bin").write_bytes(b"\x80\x02")
    with pytest.raises(ee.UserError, match="no safetensors"):
        ee.open_pretrained(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"")
    with pytest.raises(ee.UserError, match="cannot be loaded safely"):
        ee.open_pretrained(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_mistyped_file_name_is_not_sent_to_the_network():
    assert hub.names_an_encoder(BERT) and hub.names_an_encoder("distilbert-base-uncased")
    assert not any(
        map(hub.names_an_encoder, ["modle.vec", "patients.eex", "tests/secret", "/home/a/b", "my model"])
    )


@pytest.mark.parametrize("name", [MINILM, "distilbert/distilbert-base-uncased"])
def test_an_encoder_goes_on_training_on_the_users_text(name):
    original = pretrained(name)
    model = ee.train(
        ee.Corpus.from_texts(topic_texts(80)), ee.Bert(start_from=name, epochs=1, vectors="input")
    )
    before, after = (ee.encoder_of(each).encode_texts(MONEY, ee.Progress()) for each in (original, model))
    assert 0.3 < np.einsum("ij,ij->i", before, after).mean() < 0.9999
    assert model.record.measures["held-out loss"] < model.record.curve_parts["Masked words"][0][1]


def test_averaging_over_a_corpus_gives_its_words(topic_corpus):
    averaged = ee.averaged_over(pretrained(MINILM), topic_corpus)
    assert averaged.vectors.words == topic_corpus.words[: len(averaged.vectors)]
    assert averaged.vectors.similarity("paris", "rome") > averaged.vectors.similarity("paris", "hammer") + 0.2


class TestSenses:
    def test_a_dozen_typed_sentences_part_into_two(self, tmp_path, capsys):
        pretrained(BERT)
        (tmp_path / "bank.txt").write_text("\n".join(MONEY + RIVER))
        with pytest.raises(SystemExit, match="0"):
            main(["senses", str(tmp_path / "bank.txt"), "Bank", "--using", BERT, "--json"])
        found = json.loads(capsys.readouterr().out)
        assert sorted(sorted(sense["examples"]) for sense in found) == sorted([sorted(MONEY), sorted(RIVER)])

    def test_sentences_of_one_sense_stay_together(self):
        found = ee.find_senses(ee.Corpus.from_texts(MONEY), "bank", ee.encoder_of(pretrained(BERT)))
        assert len(found.senses) == 1

    @needs_data
    def test_bank_in_simple_wikipedia(self):
        corpus = ee.read_corpus(DATA / "corpus/simplewiki-6m.jsonl.xz")
        found = ee.find_senses(corpus, "bank", ee.encoder_of(pretrained(BERT)))
        river, money = (
            [at for at, sense in enumerate(found.senses) if cue in sense.words] for cue in ("river", "money")
        )
        assert river and money and not set(river) & set(money)
