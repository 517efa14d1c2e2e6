"""A Slurm of one node on this machine, with its own key, ports and state. It needs no root."""

import getpass
import os
import socket
import subprocess
from pathlib import Path

from harness import eventually

MAX_ARRAY_SIZE = 4
# The only one address that Slurm will listen on. Debian makes it a loopback address.
ADDRESS = socket.gethostbyname(socket.gethostname())

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
MaxArraySize={max_array_size}
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=2 RealMemory=8000
PartitionName=other Nodes=node Default=YES
PartitionName=work Nodes=node
PartitionName=urgent Nodes=node PriorityTier=2
"""


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for one in first, second:
            one.bind((ADDRESS, 0))
        return first.getsockname()[1], second.getsockname()[1]


class Cluster:
    def __init__(self, folder, max_array_size=MAX_ARRAY_SIZE):
        self.folder = Path(folder)
        self.file = self.folder / "slurm.conf"
        self.file.write_text(
            CONFIGURATION.format(
                host=socket.gethostname().split(".")[0],
                address=ADDRESS,
                ports=free_ports(),
                user=getpass.getuser(),
                folder=folder,
                max_array_size=max_array_size,
            )
        )
        self.environment = {**os.environ, "SLURM_CONF": str(self.file)}
        self.daemons = {}
        # Newer versions use control groups unless told not to. Older ones lack the setting.
        if self.run("slurmd", "-V").split()[-1] >= "24.05":
            (self.folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")

    def __enter__(self):
        for name in "state", "spool":
            (self.folder / name).mkdir()
        key = self.folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        try:
            files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "seed")]
            self.start("munged", "--foreground", "--force", f"--socket={self.folder}/munge", *files)
            eventually((self.folder / "munge").exists)
            self.start("slurmctld", "-D")
            self.start("slurmd", "-D", "-N", "node")
            eventually(
                lambda: "idle" in self.run("sinfo", "--noheader", "--format=%T", check=False)
            )
        except BaseException:
            for log in self.folder.glob("*.log"):
                print(log.read_text())
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.clear()
        finally:
            self.stop()

    def start(self, program, *words):
        with (self.folder / f"{program}.log").open("a") as log:
            self.daemons[program] = subprocess.Popen(
                [program, *words], env=self.environment, stdout=log, stderr=log
            )

    def stop(self, *programs):
        for program in programs or reversed(list(self.daemons)):
            daemon = self.daemons.pop(program)
            daemon.terminate()
            daemon.wait(60)

    def run(self, *words, check=True):
        return subprocess.run(
            words, env=self.environment, check=check, capture_output=True, text=True
        ).stdout

    def queue(self, *options, fields="%i"):
        return self.run("squeue", "--noheader", "--array", f"--format={fields}", *options).split()

    def clear(self):
        self.run("scancel", f"--user={os.getuid()}")
        eventually(lambda: not self.queue())
