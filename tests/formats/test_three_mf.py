import zipfile

import pytest
from numpy.testing import assert_array_equal

from shapecorr import InputError, load

# The last two are a duplicate and an unreferenced vertex.
VERTICES = [[0, 0, 0], [1.5, 0, 0], [0, 1, 0], [0, 0, 0], [9, 9, 9]]
MESH = (
    "<mesh><vertices>"
    + "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in VERTICES)
    + '</vertices><triangles><triangle v1="3" v2="1" v3="2"/></triangles></mesh>'
)
MODEL = f"""<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"><resources>
<object id="1" name="jaw">{MESH}</object>
<object id="2" name="spare">{MESH}</object>
<object id="3" name="tooth">{MESH}</object>
<object id="4"><components><component objectid="3" transform="-1 0 0 0 1 0 0 0 1 0 0 0"/>
</components></object></resources>
<build><item objectid="4" transform="1 0 0 0 1 0 0 0 1 10 0 0"/><item objectid="1"/></build></model>
"""


def written(path, model):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("3D/3dmodel.model", model)
    return path


def test_built_objects_keep_their_vertices_and_take_their_places(tmp_path):
    shape = load(written(tmp_path / "a.3MF", MODEL))
    assert_array_equal(shape.vertices, VERTICES + [[10 - x, y, z] for x, y, z in VERTICES])
    assert shape.faces.tolist() == [[3, 1, 2], [7, 6, 8]]
    assert shape.part_names == ("jaw", "tooth")


@pytest.mark.parametrize("model", [MODEL[:-30], MODEL.replace('v1="3"', 'v1="5"', 1)])
def test_a_damaged_model_is_refused(tmp_path, model):
    with pytest.raises(InputError, match="is damaged"):
        load(written(tmp_path / "a.3mf", model))
