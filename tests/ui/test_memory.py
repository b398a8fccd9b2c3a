import gc
import weakref

from streamlit.testing.v1 import AppTest

from dualsvdae import DualSVDAE, TopN, read_graph
from dualsvdae.ui import runs
from dualsvdae.ui.launch import ROOT
from dualsvdae.workspace.store import Store


def test_tabs_share_an_open_run_whose_answers_are_bounded():
    info = Store().save(DualSVDAE(epochs=2).fit(read_graph("demo")).result_)
    run = runs.open_run(info.id)
    assert runs.open_run(info.id) is run
    first = weakref.ref(run.flags(TopN(1)))
    assert run.flags(TopN(1)) is first()
    for n in range(2, runs.REMEMBERED + 2):
        run.flags(TopN(n))
    assert first() is None


def test_a_tab_lets_go_of_earlier_results():
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=180).run()
    state, results = app.session_state["session"], []
    state.graph = read_graph("demo")
    for seed in range(4):
        app.switch_page("pages/train.py").run()
        app.number_input[0].set_value(2), app.number_input[1].set_value(seed)
        next(button for button in app.button if button.label == "Train").click().run()
        assert state.training is None or state.training.wait(180)
        app.run().switch_page("pages/inspect.py").run()
        assert state.run.result.settings.seed == seed and not app.exception and not app.error
        results.append(weakref.ref(state.run.result))
    gc.collect()
    assert results[-1]() is not None and results[0]() is results[1]() is None
