"""Commands that are printed for the user to paste."""

import re
import shlex
import sys


def command_line(*words: object) -> str:
    quote = _for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _for_windows(word: str) -> str:
    """Double quotes suit both of its shells, but each expands some characters inside them.

    Those get PowerShell's single quotes, within which it expands nothing.
    """
    if re.fullmatch(r"[\w.:/\\=-]+", word):
        return word
    if re.search(r'["$`%!\u201c-\u201e]', word):
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
