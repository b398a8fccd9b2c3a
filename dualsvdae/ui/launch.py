"""Start the dashboard's server."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries app.py, pages/, assets/ and .streamlit/ inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent


def serve(port: int, host: str = "127.0.0.1") -> None:
    """Serve the dashboard until interrupted, with the settings in .streamlit/config.toml."""
    from streamlit.web import cli
    from streamlit.web.server.starlette import starlette_app

    # Compressing a large download takes several times as long as making it, and no option turns that off.
    vars(starlette_app)["GZIP_MINIMUM_SIZE"] = sys.maxsize
    cli.main(["run", str(ROOT / "app.py"), *server_options(port, host)], prog_name="streamlit")


def server_options(port: int, host: str) -> list[str]:
    options = [f"--server.port={port}", f"--server.address={host}"]
    if host not in ("localhost", "127.0.0.1", "::1") and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        options.append("--server.allowedHosts=*")  # visitors come by names that we cannot know
    if host in ("0.0.0.0", "::"):
        options.append("--browser.serverAddress=localhost")  # or Streamlit asks an outside host who we are
    return options
