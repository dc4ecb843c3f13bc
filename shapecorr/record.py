"""Results with typed attributes, which are also the dictionaries that callers may expect."""

from typing import TYPE_CHECKING, Any, dataclass_transform


@dataclass_transform(kw_only_default=True)
class Record(dict[str, Any]):
    """A subclass annotates its fields. Each is both `record.name` and `record["name"]`."""

    if not TYPE_CHECKING:  # or a misspelt field would pass the type checker
        __setattr__ = dict.__setitem__

        def __getattr__(self, name):
            if name not in self:
                raise AttributeError(f"{type(self).__name__} has no '{name}', only {[*self]}")
            return self[name]

        def __dir__(self):
            return [*super().__dir__(), *self]
