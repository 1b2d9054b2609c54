"""What an experiment returns."""

from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]


class Report(list[Row]):
    """The headline rows. `details` has further tables by name. A figure that is undefined is None."""

    def __init__(self, rows: Iterable[Row], **details: list[Row]) -> None:
        super().__init__(rows)
        self.details = details
