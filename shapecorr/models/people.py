"""The shipped model for people, loaded without PyTorch."""

from functools import cache
from pathlib import Path

from shapecorr.models.atlas import Atlas
from shapecorr.models.model_file import read_model_file, section
from shapecorr.models.unet import UNet

PEOPLE_MODEL = Path(__file__).with_name("people.safetensors")


@cache
def people_model() -> tuple[UNet, Atlas]:
    arrays = read_model_file(PEOPLE_MODEL)[1]
    return UNet.in_numpy(section(arrays, "network")), Atlas.of_stored(section(arrays, "atlas"))
