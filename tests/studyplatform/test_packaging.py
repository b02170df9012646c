import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.programs import free_port

ROOT = Path(__file__).parents[2]
PACKAGES = ("studyplatform", "evaluation", "modeling", "hits", "analysis", "examples")


def python(code, folder, **env):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pyc*", ".*"))
    files = {
        path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE", "THIRD_PARTY_NOTICES.md"):
        shutil.copy(ROOT / name, tmp_path)
    built = python("from setuptools.build_meta import build_wheel; build_wheel('dist')", tmp_path)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files


def test_help_loads_no_library_and_makes_no_home(tmp_path):
    done = python(
        "import sys; from studyplatform.cli import main; sys.argv[1:] = ['--help']; main();"
        "sys.exit(bool({'django', 'celery', 'numpy'} & set(sys.modules)))",
        ROOT,
        STUDYPLATFORM_HOME=str(tmp_path / "home"),
    )
    assert done.returncode == 0 and "restore" in done.stdout
    assert not (tmp_path / "home").exists()


def test_with_no_network_a_missing_encoder_is_explained_without_retries(tmp_path):
    done = python(
        "from modeling.encoder import SentenceEncoder, ModelingError\n"
        "try: SentenceEncoder().encode(['dog'])\n"
        "except ModelingError as error: print(error)",
        ROOT,
        HF_ENDPOINT=f"http://127.0.0.1:{free_port()}",
        HF_HUB_CACHE=str(tmp_path),
        STUDYPLATFORM_CACHE=str(tmp_path),
    )
    assert "needs a connection" in done.stdout and "STUDYPLATFORM_ENCODER" in done.stdout
    assert "Retry" not in done.stderr
