"""Which of several equal files is the original: the one to keep, and to link to."""

import re
from collections.abc import Sequence

from shotseek.fs.patterns import Patterns

_COPY_NAME = re.compile(
    r"""(?ix) (?<![^\W_]) (copy|copies|kopie|copie|copia|cópia|kopia|копия|duplicates?|back[-_\ ]?ups?|bak) (?![^\W\d_])
    | コピー | 副本 | \ \(\d{1,2}\) \.\w+ $"""
)
"""What file managers, browsers and people call a copy."""


class Preference:
    """Sorts files by the user's rules, then by their names, then by their age."""

    def __init__(self, rules: Sequence[str]) -> None:
        self._rules = [Patterns([rule]) for rule in rules]

    def rank(self, path: str, mtime_ns: int) -> tuple[int, int, int, int, str]:
        """A sort key, by which the original comes first."""
        rule = next((number for number, rule in enumerate(self._rules) if rule.match(path)), len(self._rules))
        return rule, len(_COPY_NAME.findall(path)), mtime_ns, len(path), path
