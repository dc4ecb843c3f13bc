"""From two shapes to a map between them, with its verdict."""

from typing import TYPE_CHECKING

from shapecorr.correspondence import Correspondence
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.output import PathLike
from shapecorr.inputs import FeaturesLike, Names, PinsLike, ShapeLike, as_shape, with_features
from shapecorr.matching.given import MapLike
from shapecorr.matching.matcher import Matcher
from shapecorr.workflows.part_choice import PartChoice

if TYPE_CHECKING:
    from shapecorr.models.model import Model


def match(
    source: ShapeLike,
    target: ShapeLike,
    *,
    model: "PathLike | Model | None" = None,
    method: str = "auto",
    refine: bool | str = True,
    pins: PinsLike = None,
    initial: MapLike | None = None,
    mirror: str = "auto",
    aligned: bool = False,
    color: bool = True,
    features: tuple[FeaturesLike, FeaturesLike] | None = None,
    include: Names = None,
    exclude: Names = None,
    intrinsics: Intrinsics = None,
    label: Label = None,
    device: str = "auto",
    seed: int = 0,
) -> Correspondence:
    """Find, for every vertex of `source`, the same point on `target`.

    Args:
        source, target: paths, loaded shapes, (vertices, faces) pairs, or trimesh or Open3D objects.
        model: a file from `train`, or a loaded one, in place of the shipped model for people.
        method: "auto" tries starts until one is clearly good, or with `model` that alone; "all"
            tries each; or name some, with commas: network, rigid, pins, pair, extremities.
        refine: whether to refine the rough map; or "zoomout", to do so by that method. For a
            MoNet, GCNN or ACNN of whole meshes it may also name the filter: "bayesian", the
            default, or "product-manifold".
        pins: a CSV file or (p, 6) array of rows ax, ay, az, bx, by, bz, which the map must honour.
        initial: a map to refine, in place of searching for one: a file, a `Correspondence`, or (n,)
            vertices of the target with -1 for none. With method "all" it competes with the starts.
        mirror: whether the target is a mirror image of the source: "auto", "yes" or "no".
        aligned: the files share a frame, and the shapes roughly a pose, which is tried first.
        color: whether to follow vertex colours and textures, where both shapes have some and they
            agree.
        features: values of your own that are followed in the same way, for the source and for the
            target. Each is an array with a row for every vertex, or a NumPy or CSV file of one.
        include, exclude: the only parts to match, and parts to leave out, by names or patterns
            such as "hair*". What is left out gets no match.
        intrinsics: the camera of depth images, as in `load`.
        label: the structure to take from label images, as in `load`.
        device: where the network runs: "auto", "cpu", "cuda" or "cuda:N". For the shipped model,
            "auto" is the processor, which is done before a GPU has started.
        seed: the same input and seed give the same map.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    reading = intrinsics, label
    shapes = as_shape(source, "the source", *reading), as_shape(target, "the target", *reading)
    a, b = PartChoice(include, exclude).among(*shapes)
    if features is not None:
        a, b = with_features(a, features[0]), with_features(b, features[1])
    matcher = Matcher(
        model=model, method=method, refine=refine, color=color, device=device, seed=seed
    )
    return matcher.match(a, b, pins=pins, initial=initial, mirror=mirror, aligned=aligned)


def judge(
    source: ShapeLike,
    target: ShapeLike,
    map: MapLike,
    *,
    intrinsics: Intrinsics = None,
    label: Label = None,
) -> Correspondence:
    """Give any map from `source` to `target`, unchanged, a confidence and a verdict.

    Args:
        source, target, intrinsics, label: as in `match`.
        map: a file, a `Correspondence`, or (n,) vertices of the target with -1 for none. A map
            that swaps left and right is unreliable, unless it says that it is `mirrored`.

    Raises:
        InputError: a file or shape cannot be used, or the map is not one between these shapes.
    """
    reading = intrinsics, label
    shapes = as_shape(source, "the source", *reading), as_shape(target, "the target", *reading)
    return Matcher(starts=()).judge(*shapes, map)
