"""A step stays on its device. These need neither DGL nor Streamlit."""

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr
from torch.utils._python_dispatch import TorchDispatchMode

from dualsvdae import DualSVDAE
from dualsvdae.errors import SettingsError
from dualsvdae.model.training import Trainer
from tests.graphs import begin, communities

pytestmark = pytest.mark.parametrize("preset", ["default", "paper"])
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.add(operation.overloadpacket.__name__)
        return operation(*args, **(kwargs or {}))


def test_a_step_reads_no_value_and_makes_no_tensor_off_its_device(preset):
    """With "meta" as the default device, any tensor made without naming the device would raise."""
    _, network, batches = begin(communities(words=True), preset, range(90))
    trainer = Trainer(network)
    trainer.step(next(batches))
    with torch.device("meta"), Operations() as seen:
        figures = trainer.step(next(batches))
    assert figures.device.type == "cpu"
    assert "_fused_adamw_" in seen.names
    assert not seen.names & {
        "_local_scalar_dense",
        "nonzero",
        "masked_select",
        "unique",
        "lift_fresh",
        "equal",
    }


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_asking_for_an_absent_gpu_is_refused(preset):
    with pytest.raises(SettingsError, match="no CUDA device"):
        DualSVDAE(preset=preset, device="cuda").fit(communities())


@cuda
def test_a_step_on_cuda_never_waits_for_the_host(preset):
    _, network, batches = begin(communities(words=True), preset, range(90), "cuda")
    trainer = Trainer(network)
    trainer.step(next(batches))
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert trainer.step(next(batches)).is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")


@cuda
def test_cuda_scores_a_model_as_the_cpu_does_and_trains_a_like_one(preset):
    graph = communities(900, words=True)
    on_cpu, on_gpu = (
        DualSVDAE(preset=preset, device=device).fit(graph, graph.ids_in_class(0)).result_
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(on_cpu.apply_to(graph, "cuda").scores, on_cpu.scores, rtol=1e-2, atol=1e-4)
    assert spearmanr(on_cpu.scores, on_gpu.scores).statistic > 0.9
    assert on_gpu.reasons(on_gpu.order[:1])[0]
