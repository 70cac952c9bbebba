# SPDX-License-Identifier: MIT
from collections.abc import Callable
from typing import Any

ffi: Any
lib: Any

class Block:
    def __enter__(self) -> None: ...
    def __matmul__(self, frame: object) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class Holder:
    _held: Any
    def _abandon(self) -> None: ...

def call_in_scope(
    policy: int,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any] = ...,
    /,
) -> Any: ...
