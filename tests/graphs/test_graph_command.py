import csv
import json

import pytest
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app
from shapecorr.workflows import graph_report
from tests.graphs import samples

pytestmark = pytest.mark.usefixtures("no_doubles_on_the_device")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Without pictures, which take longer than the training."""
    monkeypatch.setattr(graph_report, "nodes_picture", lambda *_: None)
    monkeypatch.setattr(graph_report, "image_graphs_picture", lambda *_: b"")

    def run(dataset, write, **options):
        output = tmp_path / "out"
        return shapecorr.graph(dataset, data=write(tmp_path), output=output, **options)

    return run


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_users_graph_gets_predictions_that_stay_text(tmp_path):
    edges = samples.TABLES["edges"] + "b,a,1\nd,d,1\n"
    labels = samples.TABLES["labels"].replace("left", "=1+1")
    samples.write_tables(tmp_path, edges=edges, labels=labels)
    words = [
        "graph",
        "csv",
        "--data",
        tmp_path,
        "-o",
        tmp_path / "out",
        "--epochs",
        40,
        "--runs",
        2,
    ]
    result = CliRunner().invoke(app, [*map(str, words)])
    assert result.exit_code == 0 and "100.00%" in result.stdout

    predictions = rows(tmp_path / "out/predictions.csv")
    assert [row["predicted"] for row in predictions] == [*["'=1+1"] * 3, *["right"] * 3, "'=1+1"]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary.pop("minutes") > 0
    expected = {"accuracy_mean": 100, "accuracy_std": 0}
    assert summary == {"dataset": "csv", "arch": "monet", "runs": 2, **expected}
    assert (tmp_path / "out/graph.png").read_bytes().startswith(b"\x89PNG")


def test_test_labels_play_no_part_in_training(run, tmp_path):
    def confidences(labels):
        run("csv", lambda folder: samples.write_tables(folder, labels=labels), epochs=5)
        return [row["confidence"] for row in rows(tmp_path / "out/predictions.csv")]

    labels = samples.TABLES["labels"]
    assert confidences(labels) == confidences(labels.replace("b,left", "b,right"))


def test_without_test_labels_there_is_no_accuracy(run):
    labels = "node,label\na,left\nf,right\n"
    result = run("csv", lambda folder: samples.write_tables(folder, labels=labels), epochs=1)
    assert result["accuracy_mean"] is None


@pytest.mark.parametrize("arch", ["monet", "gcn", "dcnn"])
def test_citations_are_learned(run, arch):
    assert run("cora", samples.write_planetoid, arch=arch, epochs=20)["accuracy_mean"] == 100


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        *(("mnist-quarter", {"arch": a}) for a in ("monet", "lenet", "spectral", "spline")),
        ("mnist-grid", {"arch": "chebnet", "graph": "random"}),
        *(("mnist-75", {"arch": arch, "epochs": 60}) for arch in ("monet", "chebnet")),
    ],
    ids=str,
)
def test_images_are_learned(run, dataset, options):
    options = {"layers": "GC8-P4-FC64", "epochs": 30} | options
    assert run(dataset, samples.write_mnist, **options)["accuracy_mean"] == 100


@pytest.mark.parametrize(
    "options",
    [
        *({"graph": graph} for graph in ("nearest", "bag-of-words")),
        *({"arch": arch} for arch in ("dense", "softmax", "svm", "bayes")),
    ],
    ids=str,
)
def test_texts_are_learned(run, options):
    assert run("20news", samples.write_newsgroups, epochs=40, **options)["accuracy_mean"] == 100


def test_minutes_cut_the_schedule_short(run, tmp_path):
    run("cora", samples.write_planetoid, minutes=1e-12, runs=2, seed=5)
    done = [(row["seed"], row["epochs"]) for row in rows(tmp_path / "out/runs.csv")]
    assert done == [("5", "1.00"), ("6", "1.00")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("imagenet", "dataset 'imagenet' is unknown"),
        ("cora --arch lenet", "Choose from: monet, gcn, dcnn"),
        ("cora --runs 0", "runs must be"),
        ("cora --minutes nan", "minutes must be"),
        ("cora --layers GC8", "Leave out --layers"),
        ("mnist-75 --graph random", "Leave out --graph"),
        ("mnist-grid --layers GC8-P3", "cannot be read"),
        ("cora", "ind.cora.graph: no such"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["graph", *words.split()])
    assert result.exit_code == 2 and cause in result.stderr
    assert not any(tmp_path.iterdir())
