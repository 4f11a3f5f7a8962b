"""A limit on processor time, so that no input keeps an agent waiting."""

import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    @property
    def left(self) -> float:
        return self._end - time.process_time()
