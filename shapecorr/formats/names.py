"""Names of specimens, parts and landmarks, which people type and file systems store differently."""

from unicodedata import normalize


def composed(name: str) -> str:
    """macOS stores the accents of a file's name apart from their letters."""
    return normalize("NFC", name)


def folded(name: str) -> str:
    """Equal for two names that differ only in letter case, or in how their accents are stored."""
    return composed(normalize("NFD", name).casefold())
