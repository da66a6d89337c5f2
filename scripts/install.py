"""Make a virtual environment and install into it, without CUDA unless this machine has a GPU.

python scripts/install.py FOLDER PIP_ARGUMENTS...
"""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

REQUIREMENTS = Path(__file__).parents[1] / "requirements.txt"


def install(folder: Path, arguments: list[str]) -> None:
    python = str(folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
    if not shutil.which(python):
        venv.create(folder, with_pip=True, clear=True, symlinks=sys.platform != "win32")
    pip = [python, "-m", "pip", "install"]
    # Only on Linux does torch's usual build bring gigabytes of CUDA with it.
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        torch = next(line for line in REQUIREMENTS.read_text().split() if line.startswith("torch>="))
        oldest = torch.partition(",")[0].replace(">=", "==")
        print("No GPU found: installing the CPU build of torch.", flush=True)
        # pip finds the CPU build only if it was set up to; uv knows where its makers publish it.
        if subprocess.run([*pip, f"{oldest}+cpu"], capture_output=True).returncode:
            subprocess.run([*pip, "uv"], check=True)
            uv = [python, "-m", "uv", "pip", "install", "--python", python]
            subprocess.run([*uv, "--torch-backend=cpu", torch], check=True)
    subprocess.run([*pip, *arguments], check=True)


if __name__ == "__main__":
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit("Highlights Workbench needs Python 3.11 to 3.14. Name one: make run PYTHON=python3.12")
    try:
        install(Path(sys.argv[1]), sys.argv[2:])
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the lines above say why.")
