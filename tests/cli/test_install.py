import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from tests.services.commands import Server


def test_the_wheel_runs_alone_outside_the_checkout(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    uv, scripts = find_uv_bin(), tmp_path / "env/bin"
    run(uv, "build", "--wheel", "--out-dir", ".", Path(__file__).parents[2])
    run(uv, "venv", "--python", sys.executable, "env")
    run(uv, "pip", "install", "--python", scripts / "python", *tmp_path.glob("*.whl"))
    assert "torch" not in run(uv, "pip", "list", "--python", scripts / "python")

    with Server(
        "demo", "--demo-db", tmp_path / "moodtide-demo.db", program=[scripts / "moodtide"]
    ) as demo:
        demo.wait_for("Read 300")
        assert demo.get("comparison")["topics"][0]["name"] == "Acme Air"
        for path in "/", "/page/app.js", "/plotly.min.js", "/docs":
            assert demo.http.get(path).status_code == 200
    assert run(scripts / "moodtide", "export", "--db", "moodtide-demo.db").count("\n") == 300
    command = [scripts / "moodtide", "evaluate", "--corpora", "."]
    assert "[train]" in subprocess.run(command, capture_output=True, encoding="utf-8").stderr
