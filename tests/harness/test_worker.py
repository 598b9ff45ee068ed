import os
import time

from spkid.harness.running.worker import Worker


def test_a_process_that_keeps_large_arrays_is_not_replaced():
    def hoard():
        os.kept = b"x" * 400_000_000
        time.sleep(1.1)  # loky looks at its memory once a second
        return os.getpid()

    with Worker(1, 60, "os") as worker:
        assert worker.call(hoard) == worker.call(os.getpid)
