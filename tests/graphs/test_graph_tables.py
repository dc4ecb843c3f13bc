import pytest

from shapecorr import ShapecorrError, ShapecorrWarning
from shapecorr.formats.graph_data.graph_tables import read_graph_tables
from tests.graphs.samples import TABLES, write_tables

AS_SAVED = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "empty columns": lambda text: text.replace("\n", ",,\n"),
    "title": lambda text: "Our network, by node\n\n" + text,
    "capitals in the header": lambda text: text[:12].upper() + text[12:],
    "weights called value": lambda text: text.replace("weight", "Value"),
    "declared separator": lambda text: "sep=|\n" + text.replace(",", "|"),
    "no header": lambda text: text.partition("\n")[2],
    "reversed columns": lambda text: "\n".join(
        ",".join([*line.split(",")[2:], *line.split(",")[:2]]) for line in text.splitlines()
    ),
}


def content(graph):
    arrays = graph.edges, graph.weights, graph.labels, graph.train, graph.validation, graph.test
    features = sorted(graph.features.toarray().T.tolist())
    return graph.nodes, graph.classes, features, *(array.tolist() for array in arrays)


def test_the_three_tables(tmp_path):
    graph = read_graph_tables(write_tables(tmp_path))
    assert (graph.nodes, graph.classes) == ([*"abcdefg"], ["left", "right"])
    assert graph.features.toarray()[[0, 5]].tolist() == [[1.5, 0], [0, 2]]
    assert (graph.edges[3].tolist(), graph.weights[3]) == ([2, 3], 0.1)
    assert graph.labels.tolist() == [0, 0, -1, -1, 1, 1, -1]
    assert (graph.train.tolist(), graph.test.tolist()) == ([0, 5], [1, 4])


@pytest.mark.parametrize("form", AS_SAVED)
def test_tables_as_people_save_them(tmp_path, form):
    clean = content(read_graph_tables(write_tables(tmp_path)))
    saved = {name: AS_SAVED[form](text) for name, text in TABLES.items()}
    assert content(read_graph_tables(write_tables(tmp_path, **saved))) == clean


def test_spelling_splits_neither_a_node_nor_a_class(tmp_path):
    labels = "node,label\nA,L\xe9ft\nb,LE\u0301FT\nf,right\ng,?\n"
    graph = read_graph_tables(write_tables(tmp_path, labels=labels))
    assert (graph.classes, graph.labels.tolist()) == (
        ["L\xe9ft", "right"],
        [0, 0, -1, -1, -1, 1, -1],
    )


def test_a_row_may_be_longer_than_the_longest_cell(tmp_path):
    features = "".join(name + f",0.{'5' * 1000}" * 140 + "\n" for name in "abcdef")
    assert read_graph_tables(write_tables(tmp_path, features=features)).features.shape == (6, 140)


@pytest.mark.parametrize(
    ("table", "row", "cause"),
    [
        ("edges", "a,z,1", "line 9 names node 'z', which features.csv lacks"),
        ("edges", "a,b,-1", "line 9 has a negative weight"),
        ("features", "a,1,1", "line 9 lists node 'a' again"),
        ("features", "h,1", "line 9 has 2 filled cells"),
        ("features", "h,1,nan", "line 9 holds 'nan'"),
        ("features", 'h,1,"1,234"', "line 9 holds '1,234'"),
        ("features", 'h,1,"0,5"', "line 9 holds '0,5', and line 2 '1.5'. Use one decimal mark"),
        ("features", "Total,3,2", "its last row, 'Total', is no node"),
        ("labels", "a,right,train", "line 6 gives node 'a' a second label"),
        ("labels", "c,left,soon", "line 6 has split 'soon'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, table, row, cause):
    with pytest.raises(ShapecorrError, match=f"{table}.csv: {cause}"):
        read_graph_tables(write_tables(tmp_path, **{table: TABLES[table] + row}))


@pytest.mark.parametrize(("table", "column"), [("edges", "weight"), ("labels", "split")])
def test_a_column_of_another_name_is_not_dropped_in_silence(tmp_path, table, column):
    with pytest.warns(ShapecorrWarning, match=f"{table}.csv: column 'other'.* the {column}"):
        read_graph_tables(write_tables(tmp_path, **{table: TABLES[table].replace(column, "other")}))


def test_notes_are_no_features(tmp_path):
    features = TABLES["features"].replace("blue", "blue,note").replace("b,0,0", "b,0,0,checked")
    with pytest.warns(ShapecorrWarning, match="columns of words"):
        noted = read_graph_tables(write_tables(tmp_path, features=features))
    assert content(noted) == content(read_graph_tables(write_tables(tmp_path)))
