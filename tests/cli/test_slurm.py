"""A job array under a real Slurm, which this test starts on 127.0.0.1."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import faulty, read, wait_until, wavefuzz

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=64000
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def slurm(monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin")
    if not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        pytest.skip("Slurm is not installed")
    if os.geteuid() != 0:
        pytest.skip("slurmd runs jobs only as root")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "key").write_bytes(os.urandom(128))
        host = socket.gethostname().split(".")[0]
        settings = {"host": host, "ports": [free_port(), free_port()], "user": getpass.getuser()}
        (home / "slurm.conf").write_text(CONFIGURATION.format(home=home, **settings))
        monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        files = [f"--{kind}-file={home}/{kind}" for kind in ("key", "pid", "log", "seed")]
        daemons = [
            subprocess.Popen(["munged", "-F", "-f", f"--socket={home}/munge.socket", *files])
        ]
        try:
            wait_until((home / "munge.socket").exists)
            daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
            wait_until(
                lambda: (
                    output_of("sinfo", "-h", "-o", "%T") == "idle" or any(d.poll() for d in daemons)
                )
            )
            assert not any(daemon.poll() for daemon in daemons)
            yield
        finally:
            output_of("scancel", "--name=wavefuzz")
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def test_an_array_with_one_task_cancelled_and_one_requeued_gives_one_report(slurm):
    out = Path("night 100%")
    submitted = wavefuzz(
        "submit", faulty("correct"), faulty("unwritten"), "--time", "20s", "--jobs", 1,
        "--out", out, "--tasks", 3, "--prefix", "env INSIDE=1",
        status=0,
    ).stdout  # fmt: skip
    array = submitted.split("submitted array ")[1].split()[0]

    def has_run(task):
        path = out / f"progress/task-{task}.json"
        return path.exists() and read(path)["seconds"] > 1

    wait_until(lambda: has_run(1) and has_run(2))
    subprocess.run(["scancel", f"{array}_1"], check=True)
    subprocess.run(["scontrol", "requeue", f"{array}_2"], check=True)
    # Slurm would otherwise hold a requeued job for two minutes. It must not start at once either:
    # slurmd refuses a credential from the second in which it revoked the last one.
    wait_until(lambda: output_of("squeue", "-h", "-j", f"{array}_2", "-o", "%T") == "PENDING")
    subprocess.run(["scontrol", "update", f"jobid={array}_2", "starttime=now+3"], check=True)
    wait_until(lambda: output_of("squeue", "-h") == "")

    report = read(out / "report.json")
    assert [node["name"] for node in report["nodes"]] == ["task-0", "task-1", "task-2"]
    assert [finding["kind"] for finding in report["findings"]] == ["mismatch"]
    assert "stopped early" in (out / "report.html").read_text()
    assert "All checks passed" in (out / "slurm/task-0.log").read_text()
    assert "resuming after" in (out / "slurm/task-2.log").read_text()
