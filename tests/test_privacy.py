import json
import re
import shlex
import shutil
import subprocess
import sys

from footage import command, need, need_namespaces, pan, photo, write
from PIL import Image

VISIT = """import subprocess, sys, httpx
server = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True)
address, token = server.stdout.readline().split()[-1].split("?token=")
client = httpx.Client(base_url=address, headers={"Authorization": "Bearer " + token}, trust_env=False, timeout=60)
for path in ("/", "/openapi.json", "/api/search?text=cat", "/api/library"):
    client.get(path).raise_for_status()
client.post("/api/search", files={"image": open("cat.png", "rb")}).raise_for_status()
server.terminate()
server.wait()"""


def test_no_command_tries_to_reach_the_network(tmp_path):
    need_namespaces()
    need(shutil.which("strace"), "no strace")
    for number in range(2):
        write(tmp_path / "videos" / "cat" / f"{number}.mp4", pan("cat", 0.6 + number / 5))
    Image.fromarray(photo("cat")).save(tmp_path / "cat.png")
    (tmp_path / "a.json").write_text(json.dumps({"background": [[[0, 0.5], [1, 0.5]]]}))
    own = "--library library"
    commands = [
        "index videos --channels all",
        "search cat --image cat.png --sketch a.json --sheet a.png --format otio",
        "copies",
        "shots videos/cat/0.mp4",
        f"eval videos --report report {own}",
        f"classify videos/cat/0.mp4 --labels videos {own}",
        "export videos/cat/0.mp4 -o a.mp4",
        "status",
        "check",
    ]
    shotseek = shlex.join(command())
    lines = ["ip link set lo up", *(f"{shotseek} {words}" for words in commands)]
    lines.append(shlex.join([sys.executable, "-c", VISIT, *command("serve", "videos", "--port", 7350, "--no-browser")]))
    lines += [f"{shotseek} watch videos > log & until [ -s log ]; do sleep 0.1; done; kill $!"]
    lines += ["mv videos moved", f"{shotseek} move videos moved", f"{shotseek} remove moved"]
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-s", "0", "-o", "trace"]
    subprocess.run(["unshare", "-n", *trace, "sh", "-ec", "\n".join(lines)], cwd=tmp_path, check=True, timeout=200)
    ports = re.findall(r"AF_INET6?, sin6?_port=htons\((\d+)\)", (tmp_path / "trace").read_text())
    assert set(ports) == {"7350"}, "only the visit to the page may connect"
