"""The declared types are written by hand, so they are checked against what Rust gives."""

from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict


def fits(value, declared) -> bool:
    origin, arguments = get_origin(declared), get_args(declared)
    if is_typeddict(declared):
        fields = get_type_hints(declared)
        return (
            isinstance(value, dict)
            and declared.__required_keys__ <= value.keys() <= fields.keys()
            and all(fits(item, fields[name]) for name, item in value.items())
        )
    if origin in (Union, UnionType):
        return any(fits(value, choice) for choice in arguments)
    if origin is Literal:
        return value in arguments
    if origin is list:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return isinstance(value, origin or declared)
