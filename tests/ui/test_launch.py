import subprocess
import sys
import tomllib

from dualsvdae.ui.launch import ROOT, server_options


def test_the_defaults_are_private():
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert settings["server"]["address"] == "127.0.0.1" and "*" not in settings["server"]["allowedHosts"]
    assert settings["browser"]["gatherUsageStats"] is False
    assert server_options(9000, "127.0.0.1") == ["--server.port=9000", "--server.address=127.0.0.1"]


def test_another_address_takes_any_host_name_unless_some_are_listed(monkeypatch):
    monkeypatch.delenv("STREAMLIT_SERVER_ALLOWED_HOSTS", raising=False)
    assert "--server.allowedHosts=*" in server_options(9000, "0.0.0.0")
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "graphs.example.com")
    assert not any("allowedHosts" in option for option in server_options(9000, "0.0.0.0"))


def test_home_and_data_show_without_torch():
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
app = AppTest.from_file({str(ROOT / "app.py")!r}, default_timeout=180).run()
assert app.button[0].label == "Run the demo"
assert app.switch_page("pages/data.py").run().title[0].value == "Data"
assert not app.exception and not app.error and "torch" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert run.returncode == 0, run.stderr


def test_a_download_is_not_compressed_on_its_way(new_tab, server):
    tab = new_tab(server).press("Run the demo").see("Why it stands out").press("Export")
    with tab.page.expect_download() as download:
        tab.button("CSV of all nodes").click()
    response = tab.page.request.get(download.value.url, headers={"Accept-Encoding": "gzip"})
    assert response.text().count("\n") > 2000
    assert "content-encoding" not in response.headers
