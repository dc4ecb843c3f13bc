"""The failures that every mesh format shares. `meshes.load` puts the file's name in front."""

from shapecorr.errors import InputError

LFS_POINTER = b"version https://git-lfs"  # what a clone without Git LFS holds in place of the file


def truncated(evidence: str) -> InputError:
    return InputError(f"is cut short: {evidence}. Copy, download or export it again.")


def damaged(evidence: str) -> InputError:
    return InputError(f"is damaged: {evidence}. Export it again.")


def mislabeled(format_name: str, evidence: str) -> InputError:
    return InputError(
        f"is not in {format_name} format: {evidence}. "
        "Give it the suffix of its real format, or export it again."
    )
