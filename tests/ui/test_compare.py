"""The Compare page, in a browser."""

import re

from playwright.sync_api import expect

from dualsvdae.data import template_files
from dualsvdae.evaluation.comparison import RIVALS, YOURS


def card(tab, title):
    return tab.page.get_by_role("group", name=title, exact=True)


def first_cell(tab, title, row):
    card(tab, title).scroll_into_view_if_needed()
    return card(tab, title).get_by_test_id(f"glide-cell-0-{row}")


def keep_rivals(tab, *kept):
    for name in RIVALS:
        if name not in kept:
            tab.press(name)


def test_with_labels_from_stop_to_new_settings_and_run_against_run(new_tab, server):
    tab = new_tab(server, "compare").see("There is no graph to compare")
    tab.go("Home").run_demo().go("Compare").see("What to compare")
    keep_rivals(tab, "Isolation Forest")
    tab.type("Seeds", "1").see(re.compile(r"\d+ fits, roughly")).press("Start").see("ROC curves")
    tab.press("Stop").see(re.compile(r"Stopped after \d+ of"))
    expect(first_cell(tab, "Methods", 0)).to_have_text(YOURS)

    tab.press("Go on").go("Home").go("Compare").see("Finished all")
    expect(first_cell(tab, "Methods", 1)).to_have_text("Isolation Forest")
    expect(first_cell(tab, "Ablations", 6)).to_be_attached()
    expect(tab.part("compare-pr").locator(".scatterlayer .trace")).to_have_count(3)
    expect(tab.part("compare-mu").locator(".heatmap-label")).to_have_count(9)
    best = tab.page.get_by_text("Best on the validation nodes").locator("strong").inner_text()

    tab.go("Train").see("Trains on").type("Epochs", "7").go("Compare").press("Use these settings")
    expect(tab.page.get_by_text("Your settings, from Train")).to_contain_text(best)
    tab.go("Train").see("Trains on")
    expect(tab.page.get_by_label("Epochs", exact=True)).not_to_have_value("7")
    tab.type("Seed", "5").see("Not yet applied").press("Train")
    expect(tab.page.get_by_text("Not yet applied")).to_have_count(0)
    tab.see("Finished, and saved").go("Compare").press("Two saved runs").see("Which nodes changed")
    expect(card(tab, "Settings").locator("table")).to_contain_text("seed05")
    expect(first_cell(tab, "Which nodes changed", 0)).to_have_text(re.compile(r"A\d{4}"))


def test_without_labels(new_tab, server, tmp_path):
    for name, content in template_files().items():
        (tmp_path / name).write_bytes(content)
    tab = new_tab(server, "data").upload(*tmp_path.glob("*.csv")).see("Continue to Train")
    tab.go("Compare").see("Without labels, no accuracy can be measured")
    keep_rivals(tab, "OC-SVM (Raw)", "Deep-SVDD (Attr)")
    tab.press("Start").see("Finished all 12 fits").see("Synthetic: cliques")
    expect(tab.part("compare-agreement").locator(".heatmap-label")).to_have_count(9)
    expect(first_cell(tab, "Finding planted anomalies", 2)).to_be_attached()
    expect(first_cell(tab, "Where they agree", 0)).to_have_text(re.compile(r"A\d{3}"))
    expect(tab.page.get_by_text("ROC curves")).to_have_count(0)
