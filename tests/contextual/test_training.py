"""ELMo and BERT, trained for moments on made-up text."""

import dataclasses
import json

import numpy as np
import pytest
import torch
import transformers

import embedding_explorer as ee
from embedding_explorer.cli.main import main
from embedding_explorer.contextual import extra
from embedding_explorer.contextual.bert_examples import chunks_of
from embedding_explorer.contextual.bert_training import BertTask
from embedding_explorer.contextual.device import tensor
from embedding_explorer.contextual.elmo import ElmoNetwork, spell
from embedding_explorer.contextual.muon import orthogonalised
from embedding_explorer.contextual.wordpiece import learn_pieces
from embedding_explorer.core.arrays import unit_rows
from tests.helpers import TOPIC_OF, run_python, topic_purity, topic_texts
from tests.training.test_runs import Acting

QUICK = [ee.Elmo(dim=32, epochs=4), ee.Bert(dim=32, epochs=4)]


def numbered_words(count):
    """No word occurs twice, so that every choice of a piece is a tie."""
    text = " ".join(f"w{number}{'.' * (number % 9 == 8)}" for number in range(count))
    return ee.Corpus.from_texts([text, text.replace("w", "v")])


class TestElmo:
    def test_no_direction_sees_the_words_that_it_is_to_predict(self):
        network, spelt = ElmoNetwork(16, 2, 10), torch.tensor(spell(list("abcdefgh"))).long()
        places = torch.tensor(
            [[0, 1, 2, 3, 4, 5, 0], [0, 1, 2, 7, 4, 5, 6]]
        )  # they differ at 3, and in their padding
        forward, backward = network(spelt, places, torch.tensor([6, 6]))
        changed = [
            (states[1:, 0] - states[1:, 1]).abs().amax(dim=(0, 2))[:6] > 1e-6
            for states in (forward, backward)
        ]
        assert changed[0].tolist() == [False, False, False, True, True, True]
        assert changed[1].tolist() == [True, True, True, True, False, False]

    def test_random_text_cannot_be_predicted(self):
        """A leak anywhere in the training would show as a perplexity far under the number of words."""
        words = np.random.default_rng(0).choice(list(TOPIC_OF), (30, 400))
        model = ee.train(
            ee.Corpus.from_texts(map(" ".join, words)), ee.Elmo(dim=32, epochs=3, vectors="input")
        )
        assert model.record.measures["perplexity"] > 35

    def test_it_learns_and_reports_both_directions(self, elmo):
        record = elmo.record
        assert record.measures["perplexity"] < 0.6 * record.measures["unigram perplexity"]
        assert list(record.curve_parts) == ["Next word", "Previous word"] and len(record.loss) == 8
        assert topic_purity(elmo.vectors) > 0.9
        guesses = ee.encoder_of(elmo).predict("the cat dog cow ___ saw axe drill", 3)
        assert [{TOPIC_OF.get(word) for word, _ in found} - {None} for found in guesses.values()] == [
            {"animals"},
            {"tools"},
        ]

    def test_only_the_later_layers_depend_on_context_and_any_spelling_gets_a_vector(self, elmo):
        sentences = [
            ee.Sentence("the Cät, dog", ((4, 7),)),
            ee.Sentence("saw axe file cät rome oslo", ((13, 16),)),
        ]
        first, second = ee.encoder_of(elmo).encode_words(sentences, [0, 2], ee.Progress()).transpose(1, 0, 2)
        np.testing.assert_allclose(first[0], second[0], atol=1e-5)
        np.testing.assert_array_equal(first[0, :32], first[0, 32:])
        assert np.abs(first[1] - second[1]).max() > 0.1


class TestBert:
    @pytest.fixture
    def task(self):
        corpus = numbered_words(6000)
        return BertTask(corpus, ee.Bert(dim=32).fitted(corpus), ee.Progress())

    def test_an_alphabet_that_is_too_large_loses_its_rarest_letters_alike_on_every_run(self):
        letters = [chr(0x4E00 + at) for at in range(300)]
        corpus = ee.Corpus.from_texts([" ".join([*letters, *["cats"] * 3, *letters[-5:]])])
        pieces = learn_pieces(chunks_of(corpus, ee.Progress()), 200, False)
        assert [each for each in pieces if each in letters] == [*letters[:91], *letters[-5:]]
        assert {"cats", "##a", "##t", "##s"} < set(pieces) and "##c" not in pieces

    def test_masking_is_15_percent_and_80_10_10(self, task):
        example, tokenizer = task.samplers[False].draw(np.random.default_rng(0), 2000), task.tokenizer
        special = np.isin(example.originals, tokenizer.all_special_ids)
        assert (
            not (example.chosen & special).any() and (example.ids == example.originals)[~example.chosen].all()
        )
        assert example.chosen.sum() / (~special).sum() == pytest.approx(0.15, abs=0.005)
        ids, originals = example.ids[example.chosen], example.originals[example.chosen]
        assert ((ids == tokenizer.mask_token_id).mean(), (ids == originals).mean()) == pytest.approx(
            (0.8, 0.1), abs=0.015
        )

    def test_pairs_are_framed_and_half_of_them_follow_on(self, task):
        sampler, tokenizer = task.samplers[False], task.tokenizer
        example, whole = (
            sampler.draw(np.random.default_rng(0), 200),
            f" {' '.join(map(str, sampler.pieces))} ",
        )
        for ids, segments, present, is_random in zip(
            example.originals, example.segments, example.present, example.is_random, strict=True
        ):
            middle, end = np.flatnonzero(ids == tokenizer.sep_token_id)
            assert ids[0] == tokenizer.cls_token_id and present.sum() == end + 1
            assert np.flatnonzero(segments).tolist() == list(range(middle + 1, end + 1))
            assert (f" {' '.join(map(str, [*ids[1:middle], *ids[middle + 1 : end]]))} " in whole) != is_random
        assert example.is_random.mean() == pytest.approx(0.5, abs=0.1)

    def test_held_out_text_is_never_trained_on(self, task):
        trained, tested = ({tuple(bounds) for bounds in task.samplers[flag].bounds} for flag in (False, True))
        assert trained and tested and all(a[1] <= b[0] or b[1] <= a[0] for a in trained for b in tested)

    def test_the_loss_is_transformers_own(self, task):
        example = task.samplers[False].draw(np.random.default_rng(0), 6)
        expected = task.network(
            *map(tensor, (example.ids, example.present, example.segments)),
            labels=tensor(np.where(example.chosen, example.originals, -100)),
            next_sentence_label=tensor(example.is_random),
        ).loss
        assert sum(task.losses(example).values()).item() == pytest.approx(expected.item(), rel=1e-4)

    def test_muon_brings_singular_values_near_one(self):
        matrices = torch.randn(2, 48, 16, generator=torch.Generator().manual_seed(0))
        left, _, right = torch.linalg.svd(matrices, full_matrices=False)
        assert torch.linalg.matrix_norm(orthogonalised(matrices).float() - left @ right, ord=2).max() < 0.4

    def test_steps_lower_both_losses(self, task):
        """On one batch. Judging unseen pairs takes over a thousand steps, and is left to the benchmark."""
        example = task.samplers[False].draw(np.random.default_rng(0), 8)
        first, *_, last = (task.step(example) for _ in range(120))
        assert len(first) == 2 and all(last[name] < 0.5 * first[name] for name in first)

    def test_it_learns_to_fill_blanks(self, bert):
        measures = bert.record.measures
        assert measures["held-out loss"] < measures["unigram loss"] - 0.5
        assert list(bert.record.curve_parts) == ["Masked words", "Next sentence"]
        (guesses,) = ee.encoder_of(bert).predict("the saw axe ___ drill rake", 3).values()
        assert {TOPIC_OF.get(word) for word, _ in guesses} - {None} == {"tools"}

    def test_its_folder_loads_in_transformers_and_here(self, bert, tmp_path):
        ee.save_model(ee.Entry("BERT", bert), tmp_path / "bert")
        tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "bert")
        network, report = transformers.BertForPreTraining.from_pretrained(
            tmp_path / "bert", output_loading_info=True
        )
        assert not report["missing_keys"] and tokenizer.tokenize("The hammer") == ["the", "hammer"]
        theirs = network.bert(**tokenizer("the cat", return_tensors="pt")).last_hidden_state[0, 2].detach()
        for model in (bert, ee.open_model(tmp_path / "bert").model):
            ours = ee.encoder_of(model).encode_words([ee.Sentence("the cat", ((4, 7),))], [4], ee.Progress())
            np.testing.assert_allclose(ours[0, 0], theirs, atol=1e-4)
        with pytest.raises(ee.UserError, match="already exists"):
            ee.save_model(ee.Entry("BERT", bert), tmp_path / "bert")

    def test_text_that_the_user_hid_is_not_learnt(self):
        options = ee.TextOptions(replacements=[("Zachariah", "patient")])
        corpus = ee.Corpus.from_texts([f"Zachariah slept well on day {day}." for day in range(50)], options)
        vocabulary = BertTask(corpus, ee.Bert(dim=32).fitted(corpus), ee.Progress()).tokenizer.get_vocab()
        assert "patient" in vocabulary and not any("z" in piece for piece in vocabulary)


@pytest.mark.parametrize("settings", QUICK, ids=lambda settings: settings.title)
class TestEither:
    def test_the_same_seed_gives_the_same_bits(self, settings):
        corpus, settings = numbered_words(600), dataclasses.replace(settings, epochs=1, threads=1)
        first, second = (ee.train(corpus, settings) for _ in range(2))
        assert first.network.files == second.network.files
        assert first.vectors.matrix.tobytes() == second.vectors.matrix.tobytes()
        assert first.network.files != ee.train(corpus, dataclasses.replace(settings, seed=2)).network.files

    def test_stopping_cancelling_and_a_time_budget(self, topic_corpus, settings):
        progress = Acting(ee.Progress.stop, wants_snapshots=True)
        record = ee.train(topic_corpus, settings, progress).record
        assert record.stopped_early and 1.2 < record.epochs_done < 1.6 and progress.snapshot.words[0] == "the"
        with pytest.raises(ee.Cancelled):
            ee.train(topic_corpus, settings, Acting(ee.Progress.cancel))
        record = ee.train(topic_corpus, dataclasses.replace(settings, epochs=100_000, minutes=0.01)).record
        assert not record.stopped_early and record.epochs_done < 1000

    def test_divergence_is_explained(self, topic_corpus, settings):
        with pytest.raises(ee.Diverged):
            ee.train(topic_corpus, dataclasses.replace(settings, learning_rate=1000))

    def test_the_estimate_is_measured(self, topic_corpus, settings):
        assert "words a second" in settings.fitted(topic_corpus).estimate(topic_corpus, ee.Progress())

    def test_a_few_sentences_train_or_get_a_message(self, settings):
        assert ee.train(ee.Corpus.from_texts(topic_texts(9)), settings).vectors.usable.all()
        with pytest.raises(ee.UserError, match="too little text"):
            ee.train(ee.Corpus.from_texts(["two words"]), settings)

    def test_the_command(self, settings, tmp_path, capsys):
        (tmp_path / "text.txt").write_text("\n".join(topic_texts(100)))
        output = tmp_path / ("out" if settings.key == "bert" else "out.eex")
        with pytest.raises(SystemExit, match="0"):
            main(
                [
                    "train",
                    str(tmp_path / "text.txt"),
                    "-o",
                    str(output),
                    "--algorithm",
                    settings.key,
                    "--dim",
                    "32",
                    "--epochs",
                    "2",
                    "--json",
                ]
            )
        result = json.loads(capsys.readouterr().out)
        assert len(result["loss"]) == 2 and result["measures"]["held-out loss"] > 0
        assert ee.open_model(output).model.vectors.neighbours("cat")


def test_both_are_kept_in_a_workspace_that_opens_without_pytorch(elmo, bert, tmp_path):
    ee.save_workspace(ee.Workspace((ee.Entry("ELMo", elmo), ee.Entry("BERT", bert))), tmp_path / "w.eex")
    for old, new in zip((elmo, bert), ee.open_workspace(tmp_path / "w.eex").models, strict=True):
        assert new.model.record == old.record
        before, after = (
            ee.encoder_of(model).encode_texts(["the cat and dog"], ee.Progress())
            for model in (old, new.model)
        )
        np.testing.assert_array_equal(before, after)
    code = """
import sys
sys.modules["torch"] = None
import embedding_explorer as ee
model = ee.open_model(sys.argv[1]).model
print(len(model.vectors.neighbours("cat")))
ee.encoder_of(model)
"""
    result = run_python(code, tmp_path / "w.eex")
    assert result.stdout.strip() == "10" and "pip install" in result.stderr and "UserError" in result.stderr


def test_both_train_on_a_processor_without_bfloat16():
    code = """
import embedding_explorer as ee
from tests.helpers import topic_texts
for settings in (ee.Elmo(dim=32, epochs=4), ee.Bert(dim=32, epochs=4)):
    print(ee.train(ee.Corpus.from_texts(topic_texts()), settings).vectors.usable.all())
"""
    result = run_python(code, ONEDNN_MAX_CPU_ISA="AVX2")
    assert result.stdout.split() == ["True", "True"], result.stderr


def test_a_workspace_cannot_name_files_outside_its_folder():
    from embedding_explorer.vectors.model import Network

    for name in ("../config.json", "/tmp/config.json", "modeling.py"):
        with pytest.raises(ValueError, match="plain names"):
            Network("transformer", {name: b""})


def test_the_install_command_names_this_python_and_the_extras_packages():
    import sys

    assert sys.executable in extra.install_command() and '"torch>=' in extra.install_command()
    assert "==" not in extra.install_command()


def test_input_vectors_are_the_tables_rows(bert, topic_corpus):
    encoder = ee.encoder_of(bert)
    table = encoder.network.get_input_embeddings().weight.cpu().numpy()
    pieces = encoder.tokenizer("hammers", add_special_tokens=False)["input_ids"]
    assert len(pieces) > 1
    np.testing.assert_allclose(
        unit_rows(encoder.input_vectors(["hammers"]))[0],
        unit_rows(table[pieces].mean(axis=0)[None])[0],
        atol=1e-6,
    )
