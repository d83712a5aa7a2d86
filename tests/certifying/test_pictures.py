"""Comparing pictures, and the features of any rows."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import pacviz
from pacviz import InputError, certify, cli, compare
from pacviz.data.options import Preparation
from pacviz.data.reading.pictures import open_pictures, pictures_in_upload
from pacviz.distances.comparing import scoring
from tests.data.idx import put_images
from tests.tiny import shrink_runs


def stripes(seed, count=100, upright=0.5, channels=()):
    """Dim noise of 6 × 8 pixels, with a white left edge in the share `upright` and else a white top edge."""
    rng = np.random.default_rng(seed)
    pictures = rng.integers(60, size=(count, 6, 8, *channels), dtype=np.uint8)
    is_upright = rng.random(count) < upright
    pictures[is_upright, :, 0], pictures[~is_upright, 0] = 255, 255
    return pictures


def ends(found):
    return [end.total for one in (found, found.kernel) for end in (one.lower, one.upper)]


def folder(path, pictures, mode=None):
    for at, picture in enumerate(pictures):
        (file := path / f"part {at // 60}" / f"{at:03}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).convert(mode).save(file)
    (path / "._000.png").write_bytes(b"What macOS leaves behind")
    return path


REAL, UPRIGHT = stripes(0), stripes(1, upright=1)


def test_pictures_are_measured_as_their_pixels_in_0_to_1_whatever_holds_them(tmp_path):
    usual = ends(certify(REAL, UPRIGHT))
    flat = [pictures.reshape(100, -1) / 255 for pictures in (REAL, UPRIGHT)]
    as_table = certify(*flat, scaling="none", domain="0:1", missing="none")
    assert usual[:2] == pytest.approx(ends(as_table)[:2], rel=1e-4) and usual[2] > 0
    np.save(tmp_path / "upright.npy", UPRIGHT)
    packed = shutil.make_archive(tmp_path / "packed", "zip", folder(tmp_path / "grey", UPRIGHT))
    for same in (
        UPRIGHT / 255,
        UPRIGHT.astype(float),
        UPRIGHT[..., None].astype(int),
        torch.tensor(UPRIGHT / 255, requires_grad=True)[:, None],
        [Image.fromarray(picture) for picture in UPRIGHT],
        list(torch.tensor(UPRIGHT)),
        flat[1],
        tmp_path / "upright.npy",
        tmp_path / "grey",
        str(folder(tmp_path / "saved in colour", UPRIGHT, "RGB")),
        packed,
    ):
        assert ends(certify(REAL, same)) == pytest.approx(usual, rel=1e-4)
    real, generated = stripes(0, channels=[3]), stripes(1, channels=[3])
    first = torch.tensor(generated).permute(0, 3, 1, 2) / 255
    assert ends(certify(folder(tmp_path / "real", real), first)) == pytest.approx(
        ends(certify(real, generated))
    )


def test_the_verdict_the_examples_and_the_plot_show_what_a_model_lacks():
    rng = np.random.default_rng(5)
    models = {"half": lambda count: stripes(rng.integers(10**9), count, upright=1), "whole": stripes(2, 1500)}
    found = compare(stripes(0, 400), models)
    assert found.kernel.nearer == [("whole", "half")] and found.to_dict()["leading"] == "kernel"
    assert "6 × 8" in found["half"].kernel.upper.scope and "outside" not in found["half"].upper.terms
    missing, excess = found["half"].examples()
    assert missing.shape == excess.shape == (10, 6, 8, 1)
    assert (missing[:, 0] == 255).all() and (excess[:, :, 0] == 255).all()
    assert len(list(found.plot().select_traces({"type": "image"}))) == 2
    with pytest.raises(InputError, match="column by column"):
        found["half"].columns()


def test_large_pictures_are_averaged_over_squares():
    small = np.random.default_rng(0).integers(256, size=(2, 24, 64, 64), dtype=np.uint8)
    large = certify(*small.repeat(2, axis=2).repeat(2, axis=3))
    assert ends(large) == pytest.approx(ends(certify(*small))) and "64 × 64" in large.upper.scope


def edges(batch):
    return np.column_stack([batch[:, 0].mean(axis=1), batch[:, :, 0].mean(axis=1)]) > 200


@pytest.mark.parametrize("features", [None, edges], ids=["pixels", "features that hide the copies"])
def test_pictures_pass_the_same_guards_as_tables(features):
    def result(**given):
        return certify(**{"real": REAL, "generated": UPRIGHT, "features": features} | given).kernel

    assert result().status == "certified"
    for given, words in (
        ({"generated": np.concatenate([UPRIGHT, REAL[::-1]]) / 255}, "copy real rows"),
        ({"real": np.concatenate([REAL, REAL])}, "remove the duplicates"),
        ({"generated": np.concatenate([UPRIGHT] * 3)}, "use each draw once"),
        ({"fit": np.concatenate([stripes(2), REAL[:40]])}, "repeat fit rows"),
        ({"generated": stripes(2), "fit": stripes(2)[::-1]}, "are the fit rows"),
    ):
        assert words in result(**given).upper.invalid_because
    film = (128 + np.random.default_rng(0).integers(-9, 10, size=(300, 6, 8)).cumsum(0)).clip(0, 255)
    assert "look dependent" in result(generated=film).upper.estimate_because
    assert result(generated=film, independent=True).status == "certified"
    with pytest.raises(InputError, match="the same rows each time"):
        result(generated=lambda count: stripes(1, count))


def test_a_run_on_pictures_is_a_model_unless_it_was_trained_on_the_real_ones(home, store, monkeypatch):
    put_images(home)
    shrink_runs(monkeypatch)
    run = pacviz.train("vae", dataset="mnist")
    splits = store.splits(store.open(run.id))
    unseen, seen = (rows.reshape(-1, 28, 28) for rows in (splits.test, splits.fit))
    found = certify(unseen, run)
    assert found.kernel.status == "certified" and found.to_dict()["models"][0]["input"]["name"] == run.id
    assert run.id[-8:] in " ".join(repr(found).split()) and run.id[-8:] in found.to_csv()
    assert "was trained on" in certify(seen, run).kernel.upper.invalid_because
    for rows, status in ((seen, "invalid"), (unseen, "certified")):
        in_a_row = splits.space.points(rows.reshape(len(rows), -1))
        assert certify(in_a_row, run, features=lambda batch: batch[:, ::50], missing="none").status == status


def test_features_give_the_result_of_their_vectors_and_declare_that_they_saw_no_real_row():
    rng, batches = np.random.default_rng(0), []
    real, generated = (
        pd.DataFrame(
            {"text": [f"{'x' * k} {rng.random()}" for k in rng.poisson(mean, 600)], "a": rng.random(600)}
        )
        for mean in (9, 12)
    )

    def lengths(batch):
        batches.append(batch)
        return np.column_stack([batch["text"].str.count("x") + batch["a"], batch["a"]])

    found = certify(real, generated[["a", "text"]].assign(extra=1), features=lengths)
    assert {tuple(batch.columns) for batch in batches} == {("text", "a")} and max(map(len, batches)) <= 256
    assert ends(found) == pytest.approx(
        ends(certify(lengths(real), lengths(generated), scaling="none")), rel=0.03
    )
    assert "lengths" in found.kernel.upper.scope and found.to_dict()["options"]["features"] == "lengths"
    for end in (found.upper, found.kernel.lower):
        assert [one.state for one in end.assumptions if "feature function" in one.text] == ["declared"]
    missing, excess = found.examples()
    assert set(missing["text"]) <= set(real["text"])
    assert missing["text"].str.count("x").max() < excess["text"].str.count("x").min()


def test_a_function_gets_every_batch_in_the_form_of_the_real_rows(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    table[:100].to_csv(tmp_path / "real.csv", index=False)
    series, words = (
        np.random.default_rng(0).normal(size=(2, 100, 9, 5)),
        [f"{k * 7919 % 1009}" for k in range(200)],
    )
    for real, generated, form in (
        (REAL, torch.tensor(UPRIGHT / 255)[:, None], (np.ndarray, "uint8", (6, 8))),
        (torch.tensor(REAL)[:, None] / 255, UPRIGHT, (torch.Tensor, "torch.float32", (1, 6, 8))),
        (series[0], torch.tensor(series[1]), (np.ndarray, "float64", (9, 5))),
        (tmp_path / "real.csv", table[100:].to_numpy(), (pd.DataFrame, "None", (2,))),
        (words[:100], pd.Series(words[100:]), (list, "None", ())),
    ):
        forms = set()

        def total(batch, forms=forms):
            forms.add((type(batch), str(getattr(batch, "dtype", None)), tuple(np.shape(batch)[1:])))
            return np.array(np.asarray(batch), float).reshape(len(batch), -1).sum(axis=1)

        assert certify(real, generated, features=total).kernel.status == "certified"
        assert forms == {form}


def test_a_network_runs_in_eval_mode_on_floats_and_is_left_as_it_was():
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(1, 3, 3), torch.nn.BatchNorm2d(3), torch.nn.Dropout(), torch.nn.AvgPool2d(2)
    network = torch.nn.Sequential(*layers)
    found = certify(REAL, UPRIGHT, features=network)
    assert network.training and layers[2].training and layers[1].num_batches_tracked == 0
    network.eval()
    by_hand = certify(REAL, UPRIGHT, features=lambda batch: network(torch.tensor(batch)[:, None] / 255))
    assert ends(found) == pytest.approx(ends(by_hand), rel=1e-4)


def test_the_progress_rises_through_the_batches():
    told, features = [], pacviz.api.certifying._as_features(edges)
    scoring.score(
        stripes(0, 600), {"a": stripes(1, 600)}, None, Preparation(), lambda *s: told.append(s), features
    )
    done = [percent for doing, percent in told if "features" in doing]
    assert len(done) == 6 and done == sorted(set(done))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"generated": UPRIGHT[:, :5]}, "are 5 × 8, and the real ones are 6 × 8"),
        ({"generated": [*UPRIGHT[:30], UPRIGHT[0].T]}, r"picture 31 has the shape \(8, 6\)"),
        ({"generated": stripes(1, channels=[3])}, "have colour"),
        ({"generated": UPRIGHT / 127.5 - 1}, "from -1 to 1"),
        ({"generated": UPRIGHT / 200}, "from 0 to 1.2"),
        ({"generated": np.where(UPRIGHT, UPRIGHT, np.nan)}, "NaN"),
        ({"generated": np.concatenate([UPRIGHT / 255, np.full((1, 6, 8), 20)])}, "two scales"),
        ({"generated": [*UPRIGHT / 255, stripes(2)[0]]}, "two scales"),
        ({"generated": [*UPRIGHT, stripes(2)[0] / 255]}, "two scales"),
        ({"generated": np.concatenate([UPRIGHT // 255, stripes(2, 1)])}, "two scales"),
        ({"generated": np.ones((50, 7))}, "are not pictures"),
        ({"generated": "absent"}, "no such file or folder"),
        ({"generated": UPRIGHT[:5]}, "too few: 5"),
        ({"real": np.ones((30, 5, 6, 7))}, "up to 4 channels"),
        ({"domain": "0:1"}, "domain does not apply to pictures"),
        ({"features": "resnet"}, "must be a function"),
        ({"features": lambda batch: np.where(edges(batch), np.nan, 0)}, "NaN or infinity"),
        ({"features": lambda batch: edges(batch)[1:]}, "returned 2 rows for 3"),
        ({"features": lambda batch: np.eye(len(batch))}, "always return the same features"),
        ({"features": lambda batch: {"pooled": edges(batch)}}, "not this dict"),
        ({"features": lambda batch: batch - batch.mean(axis=0)}, "not a fixed function"),
        ({"features": lambda batch: np.zeros(len(batch))}, "nothing to measure"),
        ({"real": pd.DataFrame({"name": [f"person {at}" for at in range(400)]})}, "cannot be measured"),
    ],
)
def test_bad_input_gets_one_line(given, words):
    with pytest.raises(InputError, match=words) as refused:
        certify(**{"real": REAL, "generated": UPRIGHT} | given)
    assert "\n" not in str(refused.value)


def test_the_command_takes_folders_and_names_a_bad_file(tmp_path, capsys):
    real, generated = folder(tmp_path / "real", REAL), folder(tmp_path / "model", UPRIGHT)
    words = ["certify", f"--real={real}", f"--generated={generated}", "--json"]
    assert cli.run(words) == 0
    (model,) = json.loads(capsys.readouterr().out)["models"]
    assert model["kernel"]["interval"]["upper"] == pytest.approx(ends(certify(REAL, UPRIGHT))[3])
    assert (model["input"]["source"], model["input"]["name"]) == ("folder", "model")
    Image.new("L", (9, 9)).save(file := io.BytesIO(), "PNG")
    for content, said in ((file.getvalue(), "is 9 × 9"), (file.getvalue()[:30], "is damaged")):
        (generated / "part 1" / "061.png").write_bytes(content)
        assert cli.run(words) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert "061.png" in line and said in line


def test_a_folder_is_read_as_a_viewer_shows_it(tmp_path):
    (tmp_path / "more.png").mkdir()
    for junk in (".DS_Store", "Thumbs.db", "desktop.ini", "more.png/._0.png"):
        (tmp_path / junk).write_bytes(b"junk")
    picture, turned = Image.fromarray(REAL[0]), Image.Exif()
    turned[0x0112] = 6  # A viewer turns such a picture clockwise.
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=turned)
    picture.convert("P").save(tmp_path / "palette.PNG", transparency=bytes([255, 128, 7]))
    picture.convert("RGBA").save(tmp_path / "more.png" / "alpha.png")
    picture.save(tmp_path / "scan.TIF")
    Image.fromarray(REAL[0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    found = open_pictures(tmp_path, "pictures")
    assert len(found) == 5 and (np.rint(found.take(np.arange(5), (6, 8, 1))[..., 0] * 255) == REAL[0]).all()


def test_an_upload_counts_with_its_decoded_size(tmp_path):
    black = folder(tmp_path / "black", np.zeros((30, 300, 300), np.uint8))
    content = (tmp_path / shutil.make_archive(tmp_path / "black", "zip", black)).read_bytes()
    assert len(pictures_in_upload(content, "black.zip", most_megabytes=3)) == 30
    with pytest.raises(InputError, match=r"2\.7 MB unpacked"):
        pictures_in_upload(content, "black.zip", most_megabytes=2)
