"""The shell on a pseudo-terminal, driven by keys as a user would."""

import time
from pathlib import Path

import pexpect

from harness import client

PROMPT = "skua> "
CONTINUATION = "  ... "
UP, LEFT = "\x1b[A", "\x1b[D"
CTRL_A, CTRL_C, CTRL_D, CTRL_R = "\x01", "\x03", "\x04", "\x12"


def pasted(text: str) -> str:
    """As a terminal sends it."""
    return f"\x1b[200~{text}\x1b[201~"


class Terminal:
    """Results are jsonl, so that the echo of typed SQL is never taken for one. `home` is also the working folder."""

    def __init__(self, home: Path, *arguments: str, columns: int = 200, **variables: str) -> None:
        inherited = {name: value for name, value in client.environment().items() if name != "SKUA_HISTORY"}
        self.child = pexpect.spawn(
            str(client.program()),
            ["--format", "jsonl", *arguments],
            cwd=home,
            env=inherited | {"HOME": str(home), "TERM": "xterm"} | variables,
            dimensions=(50, columns),
            encoding="utf-8",
            timeout=60,
        )
        self.child.delaybeforesend = None

    def wait_for(self, text: str) -> str:
        """Gives what was shown before `text`."""
        self.child.expect_exact(text)
        return self.child.before

    def wait_for_prompt(self, prompt: str = PROMPT) -> str:
        shown = self.wait_for(prompt)
        assert self.child.waitnoecho(), "the line editor did not take over the terminal"
        return shown

    def wait_until_idle(self) -> None:
        """A signal interrupts the wait for a key only once that wait has begun."""
        while Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()[0] != "S":
            time.sleep(0.01)

    def press(self, keys: str) -> None:
        self.child.send(keys)

    def enter(self, keys: str, prompt: str = PROMPT) -> str:
        """Presses the keys and Enter, and gives what is shown up to the prompt on a later line."""
        self.press(keys + "\r")
        return self.wait_for("\n") + self.wait_for_prompt(prompt)

    def wait_for_exit(self) -> int:
        self.child.expect(pexpect.EOF)
        self.child.close()
        status = -self.child.signalstatus if self.child.signalstatus else self.child.exitstatus
        client.check_exit(status, self.child.before)
        return status
