import platform
import re
from pathlib import Path


def processor_name(threads: int) -> str:
    about = Path("/proc/cpuinfo")  # on Linux, `platform` gives only the architecture
    model = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {threads} thread{'s' * (threads > 1)}"
