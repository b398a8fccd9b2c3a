import pandas as pd

from dualsvdae import TopN
from dualsvdae.views import report


def test_a_long_report_is_cut_but_keeps_every_verdict(demo_result):
    last = demo_result.graph.ids[demo_result.order[-1]]
    verdicts = pd.DataFrame({"verdict": ["normal"], "note": ["<i>fine</i>"]}, index=[last])
    page = report.report_html(demo_result, demo_result.flag(TopN(600)), verdicts, "</title><b>May")
    assert page.count('<td class="name">') == report.LISTED + 1
    assert f'<td class="name">{last}</td>' in page and "600 of 2,000 nodes flagged" in page
    assert "<i>fine" not in page and "<b>May" not in page


def test_a_report_needs_no_verdicts_and_no_flags(demo_result):
    flags = demo_result.flag(TopN(1))
    nothing = type(flags)(flags.rule, 1e9, flags.mask & False, flags.nodes[:0])
    assert "0 of 2,000 nodes flagged" in report.report_html(demo_result, nothing, None, "Empty")
