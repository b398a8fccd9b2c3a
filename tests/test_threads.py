import threading
import time

import numpy as np
import pytest

from dualsvdae.threads import in_threads


def test_results_keep_their_order_and_the_callers_error_state():
    with np.errstate(divide="raise"):
        found = in_threads(lambda part: (part, np.geterr()["divide"]), range(20))
    assert found == [(part, "raise") for part in range(20)]


def test_a_checkpoint_runs_in_the_callers_thread_and_drops_the_rest():
    done, callers = [], []

    def stop():
        callers.append(threading.current_thread())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_threads(lambda part: done.append(time.sleep(0.01)), range(5000), stop)
    assert callers == [threading.current_thread()]
    assert len(done) < 5000
